package report

import (
	"encoding/json"
	"slices"

	"github.com/netcrawl/netcrawl/frontier"
)

// maxListed is how much of a run's lists JSON gives. A block list, or an earlier
// crawl as the bootstrap, would outweigh the results. A store keeps them whole.
const maxListed = 1000

// omitted counts what was cut from each list.
type omitted struct {
	Bootstrap int `json:"bootstrap,omitempty"`
	Allow     int `json:"allow,omitempty"`
	Deny      int `json:"deny,omitempty"`
	Source    int `json:"source,omitempty"`
}

// MarshalJSON cuts each list after 1,000 entries, and counts the rest under "omitted".
func (o Origin) MarshalJSON() ([]byte, error) {
	type fields Origin // without this method
	cut := o.withheld
	o.Bootstrap = cutList(o.Bootstrap, &cut.Bootstrap)
	o.Settings.Allow = cutList(o.Settings.Allow, &cut.Allow)
	o.Settings.Deny = cutList(o.Settings.Deny, &cut.Deny)
	return json.Marshal(struct {
		fields
		Omitted omitted `json:"omitted,omitzero"`
	}{fields(o), cut})
}

func cutList[T any](list []T, cut *int) []T {
	*cut += max(len(list)-maxListed, 0)
	return list[:min(len(list), maxListed)]
}

// originForJSON counts the addresses of each run and names none, if only a summary is written.
func (o Options) originForJSON(run Origin) Origin {
	if !o.Summary {
		return run
	}
	s := &run.Settings
	allow, deny := kindsOf(s.Allow), kindsOf(s.Deny)
	run.withheld = omitted{Bootstrap: len(run.Bootstrap), Allow: len(s.Allow) - len(allow), Deny: len(s.Deny) - len(deny), Source: len(s.Source)}
	run.Bootstrap, s.Source = run.Bootstrap[:0], nil
	s.Allow, s.Inferred, s.Deny = allow, kindsOf(s.Inferred), deny
	run.Resumed = slices.Clone(run.Resumed)
	for i, later := range run.Resumed {
		run.Resumed[i] = o.originForJSON(later)
	}
	return run
}

// summaryForJSON does the same for the run and the notes of s.
func (o Options) summaryForJSON(s *Summary) *Summary {
	s.Run = o.originForJSON(s.Run)
	for i, note := range s.Notes {
		s.Notes[i] = o.withhold(note)
	}
	return s
}

func kindsOf(ranges []frontier.Range) []frontier.Range {
	return slices.DeleteFunc(slices.Clone(ranges), func(r frontier.Range) bool { return r.Prefix.IsValid() })
}
