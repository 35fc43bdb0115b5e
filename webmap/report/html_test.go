package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/page/browsertest"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/store"
)

func TestInABrowserAFailedHubGivesItsReasonAndAllItsInLinks(t *testing.T) {
	m := &store.Map{Domains: []store.Domain{{Name: "a.test", Status: webmap.HTTPError, Detail: "503 Service Unavailable"}}, Ending: store.Complete}
	for i := range uint32(343) {
		m.Domains = append(m.Domains, store.Domain{Name: fmt.Sprintf("d%03d-a.test", i), Status: webmap.Indexed})
		m.Links = append(m.Links, store.Link{From: i + 1, Count: 1})
	}
	b := browsertest.Open(t, written(t, New(m, Options{Top: 2}), HTML), browsertest.NoWebGL)
	b.Submit(".network input", "A.test")
	b.Expect(`all("aside h3, aside dd").slice(0, 3)`, "a.test,http_error,503 Service Unavailable")
	b.Expect(`all("aside h4, aside .more")`, "Links to: 0,Linked from: 343,Show all 343")
	b.Press("aside .more")
	b.Expect(`new Set(all("aside button")).size`, "343")
	b.ExpectNoProblems()
}

func TestInABrowserADomainOutsideTheSampleListsItsLinks(t *testing.T) {
	m := &store.Map{Domains: []store.Domain{{Name: "a.test", Status: webmap.Indexed}}, Ending: store.Complete}
	for i := range uint32(maxDrawn + 10) {
		m.Domains = append(m.Domains, store.Domain{Name: fmt.Sprintf("d%04d.test", i), Status: webmap.Indexed})
		m.Links = append(m.Links, store.Link{From: i + 1, Count: 1})
	}
	r := New(m, Options{Top: 2})
	drawn, undrawn := r.sample(), uint32(0)
	for slices.Contains(drawn, undrawn) {
		undrawn++
	}
	b := browsertest.Open(t, written(t, r, HTML), browsertest.NoWebGL)
	b.Submit(".network input", r.domains[undrawn].Name)
	b.Expect(`all("aside .undrawn, aside h4, aside button")`, "Not drawn: it is outside the sample.,Links to: 1,a.test,Linked from: 0")
	b.ExpectNoProblems()
}

func TestThePageOfAFailedMapLeadsWithItsCause(t *testing.T) {
	m := &store.Map{Domains: []store.Domain{{Name: "example.org", Status: webmap.HTTPError, Detail: "503"}}, Ending: store.Complete}
	r := New(m, Options{Summary: true})
	p := r.page()
	if p.Failure != r.Failure().Error() || len(p.Sections) != 1 || len(p.Notes) != 1 || !strings.HasPrefix(p.Notes[0], "--summary left out") {
		t.Errorf("got %+v", p)
	}
}

func TestThePageSaysThatAMapIsUnrealAndKeepsBlueFromItsClusters(t *testing.T) {
	p := small().page()
	if !slices.Contains(p.Notes, unrealNote) {
		t.Errorf("the notes are %q", p.Notes)
	}
	if colours := p.Sections[0].Content.(page.Network).Colours; len(colours) == 0 || slices.Contains(colours, page.Blue) {
		t.Errorf("the clusters have the colours %v", colours)
	}
}
