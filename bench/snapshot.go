package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// The figures of a snapshot. What differs is what the crawl lacks plus what it
// has too much, as a share of the true count.
const (
	nodesUp            Metric = "nodes_up"
	trueUltrapeers     Metric = "true_ultrapeers"
	trueLinks          Metric = "true_links" // between ultrapeers
	ultrapeersDiffer   Metric = "ultrapeers_differing"
	linksDiffer        Metric = "links_differing"
	hiddenLinks        Metric = "links_hidden" // the share that neither end lists
	visibleLinksDiffer Metric = "visible_links_differing"
)

// addSnapshot crawls a network of which a million nodes are up at a time.
func (p *Plan) addSnapshot(o Options, host capacity) error {
	if len(o.Engines) > 0 || o.Delay != 0 || o.Against != "" {
		return errors.New("the snapshot preset compares no engines; leave out the engines, the delay and the other program")
	}
	const churn = time.Hour
	sockets := 10_000
	if len(o.Sockets) > 0 {
		sockets = slices.Max(o.Sockets)
	}
	p.Repeats = cmp.Or(p.Repeats, 1)
	p.Scenarios = []Scenario{{
		Name: snapshot, Profile: realistic, Simulator: []string{"--churn", churn.String(), "--seed", fmt.Sprint(snapshotSeed)},
		Nodes: 2_000_000, Sockets: p.lower([]int{sockets}, host.sockets)[0], Timeout: crawl.DefaultTimeout.String(),
		Contenders: []Contender{{Name: reactor, Args: []string{"crawl", "--format", "jsonl", "--skip-leaves"}}}, churn: churn,
	}}
	return nil
}

const snapshotSeed = 1

// An overlay is the ultrapeers and the links between them. A simulated node is known by its IPv4 address.
type overlay struct {
	ultrapeers map[ip]bool
	links      map[link]bool
}

type (
	ip   = [4]byte
	link [2]ip // the lower first
)

func newOverlay() overlay { return overlay{map[ip]bool{}, map[link]bool{}} }

func newLink(a, b ip) link {
	if bytes.Compare(a[:], b[:]) > 0 {
		return link{b, a}
	}
	return link{a, b}
}

// readOverlay reads a crawl's JSON Lines. It also returns when half of the crawled nodes had come.
func readOverlay(report io.Reader) (found overlay, midway time.Time, _ error) {
	found = newOverlay()
	var listed []time.Time
	lines := bufio.NewScanner(report)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		if !bytes.HasPrefix(lines.Bytes(), []byte(`{"addr"`)) {
			continue
		}
		var n struct {
			Addr         netip.AddrPort
			Role, Status string
			Peers        []netip.AddrPort
			Seen         time.Time
		}
		if err := json.Unmarshal(lines.Bytes(), &n); err != nil {
			return overlay{}, time.Time{}, fmt.Errorf("reading the crawl's nodes: %w", err)
		}
		if n.Status == node.StatusCrawled.String() {
			listed = append(listed, n.Seen)
		}
		if n.Role != node.Ultrapeer.String() {
			continue
		}
		found.ultrapeers[n.Addr.Addr().As4()] = true
		for _, peer := range n.Peers {
			found.ultrapeers[peer.Addr().As4()] = true // its own line may have come before its role was known
			found.links[newLink(n.Addr.Addr().As4(), peer.Addr().As4())] = true
		}
	}
	if len(listed) == 0 {
		return overlay{}, time.Time{}, cmp.Or(lines.Err(), errors.New("no node was crawled"))
	}
	return found, listed[len(listed)/2], lines.Err()
}

// trueOverlay is the overlay of one instant.
type trueOverlay struct {
	overlay
	visible map[link]bool // the links that one end or both would tell a crawler of
	nodesUp int
}

// overlayAt works out the truth anew, as a file of it would run to a gigabyte.
func (s Scenario) overlayAt(started, instant time.Time) (trueOverlay, error) {
	history, err := sim.History(sim.Config{Profile: sim.Realistic, Nodes: s.Nodes, Seed: snapshotSeed, Churn: s.churn}, started, instant)
	if err != nil {
		return trueOverlay{}, err
	}
	truth := trueOverlay{overlay: newOverlay(), visible: map[link]bool{}}
	lists := map[ip]bool{}
	for servent := range history {
		if !servent.UpAt(instant) {
			continue
		}
		truth.nodesUp++
		if servent.Role != node.Ultrapeer {
			continue
		}
		self := servent.Addr.Addr().As4()
		truth.ultrapeers[self], lists[self] = true, servent.Lists
		for _, neighbour := range servent.Neighbours {
			peer := neighbour.Addr().As4()
			if !truth.ultrapeers[peer] { // or not yet: the later end adds the link
				continue
			}
			truth.links[newLink(self, peer)] = true
			if lists[self] || lists[peer] {
				truth.visible[newLink(self, peer)] = true
			}
		}
	}
	return truth, nil
}

func (t trueOverlay) compare(found overlay) map[Metric]float64 {
	return map[Metric]float64{
		nodesUp:            float64(t.nodesUp),
		trueUltrapeers:     float64(len(t.ultrapeers)),
		trueLinks:          float64(len(t.links)),
		ultrapeersDiffer:   differing(found.ultrapeers, t.ultrapeers),
		linksDiffer:        differing(found.links, t.links),
		hiddenLinks:        text.Ratio(len(t.links)-len(t.visible), len(t.links)),
		visibleLinksDiffer: differing(found.links, t.visible),
	}
}

// differing returns how many are in only one of the sets, as a share of the truth.
func differing[K comparable](found, truth map[K]bool) float64 {
	shared := 0
	for k := range found {
		if truth[k] {
			shared++
		}
	}
	return text.Ratio(len(found)+len(truth)-2*shared, len(truth))
}

// accuracy compares a crawl's report with the true overlay of the instant when half of its lists had come.
// Silent nodes are waited for last, so that is long before half of the crawl's time.
func (s Scenario) accuracy(report io.Reader, networkStarted time.Time) (map[Metric]float64, error) {
	found, midway, err := readOverlay(report)
	if err != nil {
		return nil, err
	}
	truth, err := s.overlayAt(networkStarted, midway)
	if err != nil {
		return nil, err
	}
	return truth.compare(found), nil
}

// snapshotFindings says what the snapshot scenario shows, if it has figures.
func (r *record) snapshotFindings() []string {
	groups := r.named(snapshot)
	if len(groups) == 0 || len(groups[0].row(reactor).Figures) == 0 {
		return nil
	}
	g, row := groups[0], groups[0].row(reactor)
	share := func(m Metric) string {
		return row.Figures[m].format(func(x float64) string { return fmt.Sprintf("%.2f", 100*x) }, "%")
	}
	return []string{
		fmt.Sprintf("The network is simulated: %s realistic nodes were up, of %s that come and go with a median session of %.0f minutes. "+
			"When half of the lists had come, it had %s ultrapeers with %s links between them.",
			whole(row.median(nodesUp)), text.Count(g.Nodes), g.churn.Minutes(), whole(row.median(trueUltrapeers)), whole(row.median(trueLinks))),
		fmt.Sprintf("The crawl took %s, with --skip-leaves, %s and the default timeout of %s.",
			row.Figures[crawlSeconds].format(text.Number, " s"), text.Plural(g.Sockets, "socket"), g.Timeout),
		fmt.Sprintf("Missing or extra, against that instant: %s of the ultrapeers, and %s of the links that a crawler can see.",
			share(ultrapeersDiffer), share(visibleLinksDiffer)),
		fmt.Sprintf("No crawler can see %s of the links, since neither end lists its neighbours. With those, %s of all links differ.",
			share(hiddenLinks), share(linksDiffer)),
		"Simulated links change only when a node comes or goes. Real ones also change in between, so more of them would differ.",
	}
}
