package report

import (
	"math/rand/v2"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

func TestTiersRestOnTheServentsThatSentLists(t *testing.T) {
	results := sample()
	results[2].Peers = []netip.AddrPort{results[0].Addr} // a leaf that lists its parent
	results[4].Code = crawlerReply                       // an ultrapeer that lists nobody
	c := record(Options{Topology: true}, results)
	checkJSON(t, c, `{"summary": {"ultrapeers": 6, "leaves": 2}, "topology": {"nodes": 8, "links": 7,
		"peers_per_ultrapeer": {"nodes": 3, "mean": 2, "median": 3, "max": 3, "degrees": [{"degree": 0, "nodes": 1}, {"degree": 3, "nodes": 2}]},
		"leaves_per_ultrapeer": {"nodes": 3, "median": 0, "max": 2},
		"parents_per_leaf": {"nodes": 1, "mean": 1},
		"core": {"nodes": 6, "links": 5, "paths": {"diameter": 3}, "robustness": {"steps": [{"removed": 0, "random": 6, "by_degree": 6}]}}}}`)
	for format, want := range map[Format]string{
		Text: "over the 3 of 6 ultrapeers and 1 of 2 leaves that sent their lists",
		HTML: "the 1 of 2 leaves that sent their lists",
	} {
		if got := written(t, c, format); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q", format, want)
		}
	}
}

func TestACoreThatMayLackLinksSaysWhichWayItErrs(t *testing.T) {
	c := record(Options{Topology: true}, []node.Result{
		{Addr: numbered(1), Outcome: node.Crawled, Role: node.Ultrapeer, Peers: []netip.AddrPort{numbered(2), numbered(3)}},
	})
	const want = "Any links among the 2 that sent no list are missing, so the core may be sturdier than it looks."
	for _, format := range []Format{Text, HTML} {
		if !strings.Contains(written(t, c, format), want) {
			t.Errorf("%s lacks %q", format, want)
		}
	}
}

func TestAServentListedUnderBothAddressesIsOnePeer(t *testing.T) {
	addr := netip.MustParseAddrPort
	four, six, other := addr("127.0.0.1:1"), addr("[::1]:1"), addr("127.0.0.2:1")
	c := record(Options{Topology: true}, []node.Result{
		{Addr: other, Outcome: node.Crawled, Peers: []netip.AddrPort{four, six}},
		{Addr: four, Outcome: node.Crawled, Peers: []netip.AddrPort{other, six}},
	})
	c.Join(four, six)
	checkJSON(t, c, `{"topology": {"peers_per_ultrapeer": {"nodes": 2, "max": 1}, "core": {"nodes": 2, "links": 1}}}`)
	if got := written(t, c, DOT); !strings.Contains(got, `0 -- 1 ["kind"="peer", "listed_by"="both"];`) {
		t.Errorf("got\n%s", got)
	}
}

func TestExportsKeepListedCountsApartFromThoseOfPongs(t *testing.T) {
	got := written(t, record(Options{Full: true}, sample()), DOT)
	for _, want := range []string{`"LimeWire/5.6.2", "files"="3"]`, `"LimeWire/5.6.2", "pong_count"="1"]`, `"Phex 3.4"]`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}

// twoTiers returns a random overlay of both families, in which a third of the nodes do not answer.
func twoTiers() []node.Result {
	const nodes, ultrapeers = 240, 60
	random := rand.New(rand.NewPCG(1, 1))
	all := make([]node.Result, nodes)
	for i := range all {
		ip := []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.IPv6Loopback()}[i%2]
		all[i] = node.Result{Addr: netip.AddrPortFrom(ip, uint16(i+1)), Outcome: node.Crawled, Transport: node.TCP}
	}
	for range 3 * nodes {
		i := random.IntN(nodes)
		a, b := &all[i], &all[random.IntN(ultrapeers)]
		if a == b || slices.Contains(a.Peers, b.Addr) {
			continue
		}
		a.Peers = append(a.Peers, b.Addr)
		if i < ultrapeers {
			b.Peers = append(b.Peers, a.Addr)
		} else {
			b.Leaves = append(b.Leaves, a.Addr)
		}
	}
	return slices.DeleteFunc(all, func(node.Result) bool { return random.IntN(3) == 0 })
}

// checkWithNetworkX works the topology and the links' attributes out again from the node list.
const checkWithNetworkX = `
import collections, json, math, statistics, networkx as nx
report = json.load(open("json"))
nodes, topology = {n["addr"]: n for n in report["nodes"]}, report["topology"]
g = nx.Graph()
g.add_nodes_from(nodes)
lists = {a: n.get("peers", []) + n.get("leaves", []) for a, n in nodes.items()}
g.add_edges_from((a, b) for a in nodes for b in lists[a])

for key, role, kind in [("peers_per_ultrapeer", "ultrapeer", "peers"), ("leaves_per_ultrapeer", "ultrapeer", "leaves"), ("parents_per_leaf", "leaf", "peers")]:
    lengths = [len(n.get(kind, [])) for a, n in nodes.items() if n.get("role") == role and lists[a]]
    assert {d["degree"]: d["nodes"] for d in topology[key]["degrees"]} == collections.Counter(lengths), key
    assert topology[key]["median"] == statistics.median(lengths) and math.isclose(topology[key]["mean"], statistics.mean(lengths)), key

core = g.subgraph(a for a in nodes if nodes[a].get("role") == "ultrapeer").copy()
got = topology["core"]
assert (got["nodes"], got["links"]) == (len(core), core.number_of_edges())
assert math.isclose(got["mean_clustering"], nx.average_clustering(core))
hops = [d for _, to in nx.all_pairs_shortest_path_length(core) for d in to.values() if d]
assert got["paths"]["diameter"] == max(hops) and math.isclose(got["paths"]["mean"], statistics.mean(hops))
hubs = sorted((a for a in nodes if a in core), key=lambda a: -core.degree(a))
def largest(most):
    return max(map(len, nx.connected_components(core.subgraph(a for a in core if core.degree(a) <= most))), default=0)
for step in got["robustness"]["steps"]:  # package graph tests which of equal hubs goes first
    left = hubs[step["removed"]:]
    tied = core.degree(left[0])
    assert largest(tied - 1) <= step["by_degree"] <= min(largest(tied), len(left)), step

for export in nx.read_graphml("graphml"), nx.read_gexf("gexf"):
    export = nx.relabel_nodes(export, dict(export.nodes(data="label")))
    assert set(export) == set(g) and export.number_of_edges() == g.number_of_edges()
    for a, b, link in export.edges(data=True):
        listers = [x for x, y in [(a, b), (b, a)] if y in lists[x]]
        assert link["listed_by"] == ("both" if len(listers) == 2 else listers[0]), (a, b, link)
        assert link["kind"] == ("leaf" if "leaf" in (nodes[a].get("role"), nodes[b].get("role")) else "peer"), (a, b, link)
`

func TestTiersCoreAndExportedLinksAgreeWithNetworkX(t *testing.T) {
	const python = "/usr/bin/python3" // for which a distribution installs NetworkX
	if err := exec.CommandContext(t.Context(), python, "-c", "import networkx").Run(); err != nil {
		t.Skipf("NetworkX is not installed for %s: %v", python, err)
	}
	c := record(Options{Topology: true}, twoTiers())
	check := exec.CommandContext(t.Context(), python, "-c", checkWithNetworkX)
	check.Dir = t.TempDir()
	for _, format := range []Format{JSON, GraphML, GEXF} {
		if err := os.WriteFile(filepath.Join(check.Dir, string(format)), []byte(written(t, c, format)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := check.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
