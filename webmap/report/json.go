package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/store"
)

type domainEntry struct {
	Name     text.JSON     `json:"name"`
	Status   webmap.Status `json:"status"`
	Detail   text.JSON     `json:"detail,omitempty"`
	CutShort bool          `json:"cut_short,omitempty"`
	Pages    int           `json:"pages"`
	InLinks  int           `json:"in_links"`
	OutLinks int           `json:"out_links"`
	PageRank float64       `json:"pagerank"`
	Scanned  time.Time     `json:"scanned,omitzero"`
}

type linkEntry struct {
	From      text.JSON `json:"from"`
	To        text.JSON `json:"to"`
	Count     uint32    `json:"count"`
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
}

func (r *Report) entry(v int) domainEntry {
	d := &r.domains[v]
	return domainEntry{text.JSON(d.Name), d.Status, text.JSON(d.Detail), d.CutShort(), d.Pages, r.in[v], r.out[v], r.rank[v], d.Scanned}
}

func (r *Report) entries(places []uint32) []domainEntry {
	entries := make([]domainEntry, len(places))
	for i, v := range places {
		entries[i] = r.entry(int(v))
	}
	return entries
}

func (r *Report) writeJSON(w *bufio.Writer) {
	writeLinks := func(key string, links []store.Link) {
		writeArray(w, key, len(links), func(i int) linkEntry {
			l := links[i]
			return linkEntry{text.JSON(r.domains[l.From].Name), text.JSON(r.domains[l.To].Name), l.Count, l.FirstSeen, l.LastSeen}
		})
	}
	fmt.Fprint(w, "{")
	if !r.options.Summary {
		writeArray(w, "domains", len(r.domains), r.entry)
		writeLinks("links", r.links)
		writeLinks("gone_links", r.gone)
	}
	summary, _ := json.MarshalIndent(r.Summary, "", "  ") // it holds nothing that can fail
	fmt.Fprintf(w, "\"summary\": %s}\n", summary)
}

// writeArray streams an array, one element to a line.
func writeArray[T domainEntry | linkEntry](w *bufio.Writer, key string, n int, element func(int) T) {
	fmt.Fprintf(w, "%q: [", key)
	separator := ""
	for i := range n {
		line, _ := json.Marshal(element(i)) // it holds nothing that can fail
		fmt.Fprintf(w, "%s\n%s", separator, line)
		separator = ","
	}
	fmt.Fprint(w, "\n],\n")
}
