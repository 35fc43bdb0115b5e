package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/store"
)

const hostile = "=cmd()\x1b[2J</script><script>x"

func small() *Report {
	return New(&store.Map{
		Domains: []store.Domain{
			{Name: "a.test", Status: webmap.Indexed, Pages: 3},
			{Name: "b.test", Status: webmap.Indexed, Pages: 1, Detail: hostile},
			{Name: "c.test", Status: store.Queued},
		},
		Links:  []store.Link{{From: 0, To: 1, Count: 9}, {From: 0, To: 2, Count: 1}, {From: 1, To: 0}, {From: 1, To: 2, Count: 1}},
		Scans:  []store.Scan{{New: 2, Stage: store.Growth}, {Known: 2, Stage: store.Saturation}},
		Ending: store.DomainLimit,
	}, Options{Top: 2})
}

func written(t *testing.T, r *Report, format Format) string {
	t.Helper()
	var b strings.Builder
	if err := r.Write(&b, format); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestPageRankSolvesItsEquations(t *testing.T) {
	// With t for what each gets by jumps: a = t, b = t + d·a/2, c = t + d·(a/2 + b).
	a, b := 1.0, 1+damping/2
	c := 1 + damping*(a/2+b)
	for v, want := range []float64{a, b, c} {
		if got := small().rank[v]; math.Abs(got-want/(a+b+c)) > 1e-9 {
			t.Errorf("domain %d has %v, want %v", v, got, want/(a+b+c))
		}
	}
}

func TestJSONKeepsGoneLinksApart(t *testing.T) {
	type link struct {
		From, To string
		Count    int
	}
	var got struct {
		Domains []struct{ Name, Detail string }
		Links   []link
		Gone    []link `json:"gone_links"`
		Summary struct {
			Stage string
			Top   []struct{ Name string } `json:"top_in_links"`
		}
	}
	if err := json.Unmarshal([]byte(written(t, small(), JSON)), &got); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(got.Links, []link{{"a.test", "b.test", 9}, {"a.test", "c.test", 1}, {"b.test", "c.test", 1}}) ||
		!slices.Equal(got.Gone, []link{{"b.test", "a.test", 0}}) ||
		got.Domains[1].Detail != hostile || fmt.Sprint(got.Summary) != "{saturation [{c.test} {b.test}]}" {
		t.Errorf("got %+v", got)
	}
}

func TestCSVListsEachDomainsTargetsAndNoFormula(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(written(t, small(), CSV))).ReadAll()
	if err != nil || len(rows) != 4 || rows[1][7] != "b.test c.test" || rows[2][7] != "c.test" || rows[2][2][0] == '=' {
		t.Errorf("got %q, %v", rows, err)
	}
}

func TestEveryFormatIsInertAndTakesAnEmptyMap(t *testing.T) {
	for _, format := range []Format{Text, JSON, CSV, HTML, "graphml", "gexf", "dot", "edges"} {
		out := written(t, small(), format)
		if !strings.Contains(out, "c.test") || strings.Contains(out, "\x1b") || format == HTML && strings.Contains(out, "<script>x") {
			t.Errorf("%s lacks a domain, or has live text", format)
		}
		written(t, New(&store.Map{Ending: store.Unfinished}, Options{Top: 1}), format)
	}
}

func TestClustersAreTheCliquesOfARing(t *testing.T) {
	const cliques, size = 6, 5
	var edges [][2]uint32
	for v := range uint32(cliques * size) {
		for u := v / size * size; u < v; u++ {
			edges = append(edges, [2]uint32{u, v})
		}
		if v%size == 0 {
			edges = append(edges, [2]uint32{v, (v + size + 1) % (cliques * size)})
		}
	}
	got := clusters(cliques*size, edges)
	for v := range got {
		for u := range got {
			if (got[u] == got[v]) != (u/size == v/size) {
				t.Fatalf("got %v", got)
			}
		}
	}
}

func TestGrowthCurveStartsAtTheSeeds(t *testing.T) {
	want := []page.Series{{Name: "known", Points: [][2]float64{{0, 1}, {1, 3}, {2, 3}}}, {Name: "queued", Points: [][2]float64{{0, 1}, {1, 2}, {2, 1}}}}
	if got := small().growthSection().Content.(page.Lines).Series; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestPageOfALargeMapSaysWhatItSampled(t *testing.T) {
	m := &store.Map{Domains: make([]store.Domain, 6000)}
	for v := range uint32(len(m.Domains) - 1) {
		m.Links = append(m.Links, store.Link{From: v / 3, To: v + 1, Count: 1})
	}
	r := New(m, Options{})
	drawn, listed := r.mapSection(r.sample()), r.listSection(r.sample())
	if len(drawn.Content.(page.Network).Nodes) != maxDrawn || !strings.Contains(drawn.Caption, "3,000 of 6,000 domains") ||
		len(listed.Content.(page.Table).Rows) != maxListed || !strings.Contains(listed.Caption, "5,000 of 6,000") {
		t.Errorf("the captions are %q and %q", drawn.Caption, listed.Caption)
	}
}
