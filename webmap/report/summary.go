package report

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/store"
)

// Summary is a map in figures.
type Summary struct {
	Stage      store.Stage           `json:"stage"`
	Ended      store.Ending          `json:"ended"` // of the latest run
	Seconds    float64               `json:"seconds"`
	Domains    int                   `json:"domains"`
	Links      int                   `json:"links"`
	GoneLinks  int                   `json:"gone_links"`
	Pages      int                   `json:"pages"`
	CutShort   int                   `json:"cut_short"` // indexed, but read only in part
	Statuses   map[webmap.Status]int `json:"statuses"`
	ByInLinks  []domainEntry         `json:"top_in_links"`
	ByPageRank []domainEntry         `json:"top_pagerank"`
	Notes      []string              `json:"notes"`
}

func (r *Report) summarize(m *store.Map) Summary {
	s := Summary{
		Stage: store.Growth, Ended: m.Ending, Seconds: m.Seconds,
		Domains: len(r.domains), Links: len(r.links), GoneLinks: len(r.gone), Statuses: map[webmap.Status]int{},
		ByInLinks: r.entries(top(r.in, r.options.Top)), ByPageRank: r.entries(top(r.rank, r.options.Top)),
	}
	if len(r.scans) > 0 {
		s.Stage = r.scans[len(r.scans)-1].Stage
	}
	for _, d := range r.domains {
		s.Statuses[d.Status]++
		s.Pages += d.Pages
		if d.CutShort() {
			s.CutShort++
		}
	}
	s.Notes = s.notes()
	return s
}

// notes names whatever held the map back, and the way on.
func (s *Summary) notes() []string {
	notes := []string{}
	if s.Ended != store.Complete {
		cause := map[store.Ending]string{
			store.Unfinished:  "The latest run is still at work, or was killed,",
			store.DomainLimit: "The domain limit (--max-domains) ended the run",
			store.TimeLimit:   "The time limit (--time) ended the run",
			store.Interrupted: "The run was interrupted",
			store.Failed:      "The run failed",
		}[s.Ended]
		notes = append(notes, fmt.Sprintf("%s with %s queued. Another run on the same file carries on.", cause, text.Plural(s.Statuses[store.Queued], "domain")))
	}
	if s.CutShort > 0 {
		notes = append(notes, fmt.Sprintf("A limit or a failure cut short the reading of %s, so links may be missing; each one's detail says why.", text.Plural(s.CutShort, "site")))
	}
	if n := s.Statuses[webmap.Excluded]; n > 0 {
		notes = append(notes, fmt.Sprintf("The address policy excluded %s; --allow adds to it.", text.Plural(n, "domain")))
	}
	if n := s.Statuses[store.Abandoned]; n > 0 {
		notes = append(notes, fmt.Sprintf("Worker after worker was lost on %s; --rescan tries again.", text.Plural(n, "domain")))
	}
	return notes
}

// statuses returns those that occur, commonest first.
func (s *Summary) statuses() []webmap.Status {
	all := slices.Sorted(maps.Keys(s.Statuses))
	slices.SortStableFunc(all, func(a, b webmap.Status) int { return s.Statuses[b] - s.Statuses[a] })
	return all
}

func (s *Summary) stageMeaning() string {
	return map[store.Stage]string{
		store.Growth:     "links lead mostly to new domains",
		store.Saturation: "few new domains are left to find",
		store.Rescanning: "known domains are being read again",
	}[s.Stage]
}

// Failure returns why no page of the map could be read, or nil if one could.
func (r *Report) Failure() error {
	if r.Summary.Statuses[webmap.Indexed] > 0 {
		return nil
	}
	for _, d := range r.domains {
		if d.Status != store.Queued {
			return fmt.Errorf("no page could be read: %s ended in %s (%s)", d.Name, d.Status, d.Detail)
		}
	}
	return errors.New("the run ended before any domain was read")
}
