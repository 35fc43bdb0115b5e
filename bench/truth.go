package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// summary is what the benchmark reads of a crawl's report, or of the truth.
type summary struct {
	Discovered int     `json:"discovered"`
	Answered   int     `json:"answered"`
	Seconds    float64 `json:"seconds"`
	Classes    map[string]struct {
		Count   int              `json:"count"`
		Reasons map[string]count `json:"reasons"`
	} `json:"classes"`
	Agents []struct {
		Agent string `json:"agent"`
		Count int    `json:"count"`
	} `json:"agents"`
	Latency *struct {
		P50 float64 `json:"p50"`
		P99 float64 `json:"p99"`
	} `json:"latency_ms"`
	Audit struct {
		Rechecked int `json:"rechecked"`
	} `json:"audit"`
	SocketUse float64    `json:"socket_use"`
	Limit     node.Limit `json:"limit"`
	Files     *count     `json:"files"`
	Started   time.Time  `json:"started"` // the first instant of a network with churn
}

type count struct {
	Count int `json:"count"`
}

// readSummary passes over a report's nodes without parsing or keeping them.
// They are one to a line, and the summary begins a line.
func readSummary(r *bufio.Reader) (s summary, err error) {
	const key = `"summary":`
	for {
		head, _ := r.Peek(len("{" + key))
		if i := bytes.Index(head, []byte(key)); i >= 0 {
			_, _ = r.Discard(i + len(key)) // they are in the buffer
			if err := json.NewDecoder(r).Decode(&s); err != nil {
				return summary{}, fmt.Errorf("its summary is unreadable: %w", err)
			}
			return s, nil
		}
		for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
			_, err = r.ReadSlice('\n')
		}
		if errors.Is(err, io.EOF) {
			return summary{}, errors.New("it wrote no summary")
		}
		if err != nil {
			return summary{}, err
		}
	}
}

// counts returns, by name, each number that a right crawl shares with the truth.
func (s summary) counts() map[string]int {
	counts := map[string]int{"discovered": s.Discovered}
	for status, class := range s.Classes {
		counts[status] = class.Count
		for reason, c := range class.Reasons {
			counts[status+" ("+reason+")"] = c.Count
		}
	}
	for _, a := range s.Agents {
		counts[agentPrefix+a.Agent] = a.Count
	}
	if s.Files != nil {
		counts["files"] = s.Files.Count
	}
	return counts
}

const agentPrefix = "agent "

// checkCrawl returns how a crawl differs from the truth, with the agents last.
func checkCrawl(found, truth summary) []string {
	got, want := found.counts(), truth.counts()
	all := maps.Clone(got)
	maps.Copy(all, want)
	var totals, agents []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch {
		case got[name] == want[name]:
		case strings.HasPrefix(name, agentPrefix):
			agents = append(agents, difference(name, got[name], want[name]))
		default:
			totals = append(totals, difference(name, got[name], want[name]))
		}
	}
	return append(totals, agents...)
}

func difference(name string, got, want int) string {
	return fmt.Sprintf("%s %s, not %s", name, text.Count(got), text.Count(want))
}
