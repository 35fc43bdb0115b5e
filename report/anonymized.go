package report

import (
	"fmt"

	"github.com/netcrawl/netcrawl/node"
)

// AnonymizedNote is what every report on an anonymised copy says.
const AnonymizedNote = `This file is anonymised. Its addresses, ports, file names and hashes are pseudonyms, and rare values are merged into "other".`

// describeAnonymity also stands in for the run's own notes, which a copy lacks since they may quote addresses.
func (c *Crawl) describeAnonymity() []string {
	notes := []string{}
	if !c.Run.Origin.Settings.Anonymized {
		return notes
	}
	notes = append(notes, AnonymizedNote)
	if c.Run.Ending != Finished && c.Run.Ending != Unfinished {
		notes = append(notes, fmt.Sprintf("The crawl ended early (%s), so its counts are too low.", c.Run.Ending))
	}
	if c.Run.Limit == node.LimitMaxNodes {
		notes = append(notes, "Config.MaxNodes was reached, and further nodes were ignored.")
	}
	return notes
}

func (c *Crawl) compareAnonymity(later *Crawl) []string {
	before, after := c.Run.Origin.Settings, later.Run.Origin.Settings
	switch {
	case before.Anonymized != after.Anonymized:
		return []string{"Only one of the crawls is anonymised, so no node is in both. Anonymise the other with the same key."}
	case before.KeyID != after.KeyID:
		return []string{"The crawls are anonymised with different keys, so no node is in both. Anonymise them with one key."}
	case before.Anonymized:
		return []string{`The crawls are anonymised, so a change to or from a rare agent is not seen, nor one in the start nodes or denied ranges.`}
	}
	return []string{}
}
