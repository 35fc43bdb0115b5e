package trends

import (
	"bufio"
	"encoding/json"
	"io"
	"net/netip"

	"github.com/netcrawl/netcrawl/monitor/roster"
)

// WriteEvents writes a line of JSON for each change that is an event. A summary has only the crawls and the gaps.
func WriteEvents(w io.Writer, changes []roster.Change, summary bool) error {
	out := bufio.NewWriter(w)
	for _, change := range changes {
		if err := writeEvent(out, change, summary); err != nil {
			return err
		}
	}
	return out.Flush()
}

type event struct {
	Event string      `json:"event"`
	Time  roster.Time `json:"time"`
}

type nodeEvent struct {
	event
	Addr    netip.AddrPort `json:"addr"`
	EndedBy roster.Ending  `json:"ended_by,omitempty"`
}

type roundEvent struct {
	event
	round
}

type gapEvent struct {
	event
	gap
}

func writeEvent(w io.Writer, change roster.Change, summary bool) error {
	encoder := json.NewEncoder(w)
	switch c := change.(type) {
	case roster.Up:
		if !summary {
			return encoder.Encode(nodeEvent{event{"up", c.Start}, c.Addr, ""})
		}
	case roster.Down:
		if !summary && c.EndedBy != roster.Excluded {
			return encoder.Encode(nodeEvent{event{"down", c.End}, c.Addr, c.EndedBy})
		}
	case roster.Round:
		return encoder.Encode(roundEvent{event{"round", c.Ended}, roundOf(c)})
	case roster.Gap:
		if c.End != 0 {
			return encoder.Encode(gapEvent{event{"gap", c.End}, gapOf(c, c.End)})
		}
	}
	return nil
}
