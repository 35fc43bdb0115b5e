package bootstrap

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

// meansUntried reports whether word is the status or a reason of a node that an
// earlier crawl did not dial. Only a stranger vouches for such an address.
func meansUntried(word string) bool {
	for outcome := node.Queued; outcome.Status() == node.StatusUntried; outcome++ {
		if strings.EqualFold(word, outcome.Reason()) || strings.EqualFold(word, outcome.String()) {
			return true
		}
	}
	return strings.EqualFold(word, node.StatusUntried.String())
}

// meansExcluded reports whether word is the reason of a node that an earlier crawl's policy kept out.
func meansExcluded(word string) bool { return strings.EqualFold(word, node.Excluded.Reason()) }

// isReportRow knows a row of our own CSV by the status in its third column.
func isReportRow(cells []string) bool {
	for status := range node.StatusUntried + 1 {
		if len(cells) > 2 && cells[2] == status.String() {
			return true
		}
	}
	return false
}

// readDatabase returns the nodes of a stored crawl, in the order of its CSV.
func readDatabase(path string) ([]Source, error) {
	record, err := store.Read(path, report.Options{Summary: true})
	if err != nil {
		return nil, err
	}
	return FromCrawl(record, path, false)
}

// FromCrawl returns the nodes of a crawl, which carry what it denied. Errors call it name.
// With cut, the record holds only some of its denials.
func FromCrawl(record *report.Crawl, name string, cut bool) ([]Source, error) {
	if record.Run.Origin.Settings.Anonymized {
		return nil, fmt.Errorf("%s %w", name, store.ErrAnonymized)
	}
	var sources []Source
	for _, id := range record.Index().Sorted() {
		addr := record.Index().Addr(id)
		untried := record.Outcome(id).Status() == node.StatusUntried
		sources = append(sources, Source{host: addr.Addr().String(), port: addr.Port(), untrusted: untried})
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("%s lists no node; name a crawl that found some", name)
	}
	sources[0].crawled = record.Run.Origin.Settings.NetworkName()
	return withDenials(sources, record.Run.Origin.Latest().Settings.Deny, cut), nil
}

// Crawled returns the network of the crawl whose file begins with this source, or else "".
func (s Source) Crawled() string { return s.crawled }

// withDenials has the nodes of a crawl carry what it denied.
func withDenials(sources []Source, denied []frontier.Range, cut bool) []Source {
	if len(sources) > 0 {
		sources[0].denied, sources[0].deniedCut = denied, cut
	}
	return sources
}

// jsonOutcome is how a visit ended, in JSON.
type jsonOutcome struct {
	Status string `json:"status"`
	Reason string `json:"reason"`
}

func (o jsonOutcome) untried() bool { return meansUntried(o.Status) || meansUntried(o.Reason) }

type jsonSummary struct {
	Run      *jsonRun `json:"run"`
	Settings struct {
		DenyDigest string `json:"deny_digest"` // all that a monitor tells of its denials
	} `json:"settings"`
}

// jsonRun is what JSON says of a crawl's network and denials.
type jsonRun struct {
	Settings struct {
		Network string           `json:"network"`
		Deny    []frontier.Range `json:"deny"`
	} `json:"settings"`
	Omitted struct {
		Deny int `json:"deny"`
	} `json:"omitted"`
	Resumed []jsonRun `json:"resumed"`
}

// denials returns those of the latest run, and whether they are all there.
func (r *jsonRun) denials() (denied []frontier.Range, whole bool) {
	if n := len(r.Resumed); n > 0 {
		r = &r.Resumed[n-1]
	}
	return r.Settings.Deny, r.Omitted.Deny == 0
}

// jsonNode is a node of a crawl, of the difference between two, or of a monitor.
type jsonNode struct {
	Addr string `json:"addr"`
	jsonOutcome
	Before   jsonOutcome `json:"before"`
	After    jsonOutcome `json:"after"`
	Sessions []struct {
		EndedBy string `json:"ended_by"`
	} `json:"sessions"`

	// jq -s puts the first and last of the JSON Lines in one array with the nodes.
	Run     *jsonRun     `json:"run"`
	Summary *jsonSummary `json:"summary"`
}

func (n jsonNode) isExcluded() bool {
	if last := len(n.Sessions) - 1; last >= 0 {
		return meansExcluded(n.Sessions[last].EndedBy)
	}
	return meansExcluded(n.Reason) || meansExcluded(n.After.Reason)
}

// isFrame reports whether n is what stands around the nodes.
func (n jsonNode) isFrame() bool { return n.Addr == "" && (n.Run != nil || n.Summary != nil) }

// readJSON returns the nodes of a crawl: those under "nodes" in JSON, or the
// lines that have an address in JSON Lines.
func readJSON(text string) ([]Source, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "[") { // as from jq .nodes
		text = `{"nodes":` + text + `}`
	}
	var crawls jsonCrawls
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		start := int(decoder.InputOffset())
		err := crawls.read(decoder)
		if errors.Is(err, io.EOF) {
			if len(crawls.sources) > 0 {
				crawls.sources[0].crawled = crawls.network
			}
			return withDenials(crawls.sources, crawls.denied, crawls.cut), nil
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", lineOfFault(text, start), err)
		}
	}
}

// jsonCrawls gathers the nodes of one crawl, or of several in a row.
type jsonCrawls struct {
	sources []Source
	network string
	denied  []frontier.Range
	whole   bool // the crawl in hand has listed all its denials
	cut     bool // some crawl has listed only a part of them
}

func (c *jsonCrawls) read(decoder *json.Decoder) error {
	var value struct {
		jsonNode
		Nodes []jsonNode `json:"nodes"`
	}
	err := decoder.Decode(&value)
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return errors.New("this is not the JSON of a crawl")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON is cut short; of JSON Lines, delete this last line")
	}
	if err != nil {
		return err
	}
	if value.Addr != "" || value.isFrame() {
		value.Nodes = slices.Insert(value.Nodes, 0, value.jsonNode)
	}
	for _, n := range value.Nodes {
		if err := c.add(n); err != nil {
			return err
		}
	}
	return nil
}

func (c *jsonCrawls) add(n jsonNode) error {
	if n.Summary != nil {
		n.Run = n.Summary.Run
		c.cut = c.cut || n.Summary.Settings.DenyDigest != ""
	}
	if n.Run != nil {
		c.network = n.Run.Settings.Network
		denied, whole := n.Run.denials()
		c.denied, c.whole = append(c.denied, denied...), whole
		c.cut = c.cut || !whole
	}
	if n.isFrame() {
		return nil
	}
	source, err := parseNode(n.Addr, "")
	source.untrusted = n.isExcluded() || slices.ContainsFunc([]jsonOutcome{n.jsonOutcome, n.Before, n.After}, jsonOutcome.untried)
	source.excluded = !c.whole && n.isExcluded()
	c.sources = append(c.sources, source)
	return err
}

// lineOfFault returns the line at which the value after start stops being JSON,
// or its first line if it is sound.
func lineOfFault(text string, start int) int {
	value := strings.TrimLeft(text[start:], " \t\n")
	at := len(text) - len(value)
	err := json.NewDecoder(strings.NewReader(value)).Decode(new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at += max(int(syntax.Offset)-1, 0)
	} else if err != nil {
		at = len(strings.TrimRight(text, " \t\n"))
	}
	return 1 + strings.Count(text[:at], "\n")
}
