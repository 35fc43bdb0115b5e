package report

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/page/browsertest"
	"github.com/netcrawl/netcrawl/node"
)

const (
	wordyAgent = "gtk-gnutella/1.2.3 (2024-03-03; Topless; Linux x86_64)"

	firstCells = `all(".nodes td:first-child")`
	openNode   = `$("aside h3")?.textContent`
	rowCount   = `$(".nodes .pager span").textContent`
)

func numbered(i int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 1, byte(i >> 8), byte(i)}), 6346)
}

// star is a crawl in which 127.1.0.65 lists all other nodes. Every tenth of those refused.
func star(nodes int) *Crawl {
	results := []node.Result{{Addr: numbered(65), Outcome: node.Crawled, Transport: node.TCP, Agent: wordyAgent}}
	for i := 1; i <= nodes; i++ {
		r := node.Result{Addr: numbered(i), Outcome: node.Crawled, Transport: node.TCP, Agent: "LimeWire/5.6.2"}
		switch {
		case i == 65:
			continue
		case i%10 == 0:
			r = node.Result{Addr: r.Addr, Outcome: node.Refused}
		case i == 6:
			r.Agent = "refused connect_error" // which no filter may take for a status
		}
		results[0].Leaves = append(results[0].Leaves, r.Addr)
		results = append(results, r)
	}
	return record(Options{}, results)
}

// inView is true if all of an element is within the window.
func inView(selector string) string {
	return fmt.Sprintf(`((box) => box.width > 0 && box.left >= 0 && box.top >= -1 && box.right <= innerWidth && box.bottom <= innerHeight)($(%q).getBoundingClientRect())`, selector)
}

func TestInABrowserTheTableAndTheGraphAreOne(t *testing.T) {
	b := browsertest.Open(t, written(t, star(70), HTML))

	// An exact IP comes before a longer one with more links, and Enter never opens another IP.
	b.Submit(".network input", "127.1.0.6")
	b.Expect(openNode, "127.1.0.6:6346")
	b.Submit(".network input", "27.1.0.6")
	b.Expect(openNode, "undefined")
	b.Press(".nodes th:nth-child(3) button") // most links first
	b.Enter(".nodes input", "127.1.0.6")
	b.Expect(firstCells+".slice(0, 2)", "127.1.0.6:6346,127.1.0.65:6346")

	b.Eval(`scrollTo(0, document.body.scrollHeight)`)
	b.Press(".nodes tbody tr:nth-child(2) td:nth-child(2)")
	b.Expect(openNode, "127.1.0.65:6346")
	b.Expect(inView("aside h3"), "true")
	b.Expect(`all("aside h4") + all(".marked button")`, "Neighbours: 69127.1.0.65:6346")

	// Only the menus filter by status and agent.
	const agentMenu, statusMenu = `.nodes label:nth-of-type(1) select`, `.nodes label:nth-of-type(2) select`
	b.Enter(".nodes input", "refused")
	b.Expect(rowCount, "No row matches.")
	b.Enter(".nodes input", "127.1")
	b.Choose(agentMenu, wordyAgent)
	b.Expect(firstCells, "127.1.0.65:6346")
	b.Choose(agentMenu, "all")
	b.Choose(statusMenu, "connect_error")
	b.Expect(rowCount, "1–7 of 7")

	b.Enter(".nodes input", "0.60")
	b.Enter(".network input", "0.70")
	b.LeaveAndGoBack()
	b.Await(`[$(".nodes input").value, $("`+statusMenu+`").value, `+firstCells+`]`, "0.60,connect_error,127.1.0.60:6346")
	b.Await(`[$(".network input").value, all(".results button")]`, "0.70,127.1.0.70:6346")
	b.ExpectNoProblems()
}

func TestInABrowserThePageFitsAPhone(t *testing.T) {
	b := browsertest.Open(t, written(t, star(70), HTML))
	b.BecomePhone()
	b.Expect("[innerWidth, document.documentElement.scrollWidth]", "390,390")

	// No agent is cut, in its chart or in the table.
	b.Eval(`window.agents = [...document.querySelectorAll(".label, td")].filter((e) => e.textContent.includes("Topless"))`)
	b.Enter(".nodes input", "127.1.0.65")
	b.Eval(`agents.push($(".nodes td:nth-child(2)"))`)
	b.Expect(`agents.map((e) => e.scrollWidth <= e.clientWidth && e.getBoundingClientRect().right <= innerWidth)`, "true,true")

	b.Eval(`($(".nodes").scrollIntoView(), $(".nodes .scroll").scrollLeft = 1000)`)
	b.Expect(`$(".nodes .scroll").scrollLeft > 100`, "true")
	b.Expect(inView(".nodes td"), "true")

	b.Enter(".network input", "127.1.0.65")
	b.Expect(`$(".results").getBoundingClientRect().top - $(".network input").getBoundingClientRect().bottom`, "4")
	b.Press(".results button")
	b.Eval(`$("aside").scrollTop = 1000`)
	b.Expect(inView("aside h3")+` && $("aside h3").getBoundingClientRect().top >= $("aside").getBoundingClientRect().top`, "true")
	b.ExpectNoProblems()
}

func TestInABrowserASampleSaysWhatItLacks(t *testing.T) {
	c := star(20_500)
	b := browsertest.Open(t, written(t, c, HTML), browsertest.NoWebGL)
	b.Submit(".network input", "127.1.0.65")
	b.Expect(`all("aside h4")`, "Neighbours: 2,999 of 20,499 drawn")
	b.Expect(`all(".legend small").map((count) => count.endsWith(" servents drawn"))`, "true,true")

	out := c.output()
	sections := out.page().Sections
	drawn, listed := map[string]bool{}, map[string]bool{}
	for _, dot := range sections[0].Content.(page.Network).Nodes {
		drawn[dot.Label] = true
	}
	for _, row := range sections[1].Content.(page.Table).Rows {
		listed[row[0]] = true
	}
	var undrawn, absent string
	for rank := range uint32(len(out.sorted)) {
		switch name := out.name(rank); {
		case drawn[name] && !listed[name]:
			t.Fatalf("%s is drawn, and has no row", name)
		case !listed[name]:
			absent = name
		case !drawn[name]:
			undrawn = name
		}
	}
	b.Enter(".nodes input", undrawn)
	b.Press(".nodes td button")
	b.Expect(`all("aside h3, aside p")`, undrawn+",Not drawn: it is outside the sample.")
	b.Expect(`all("aside h4, aside button")`, "Neighbours: 1,127.1.0.65:6346")
	b.Press("aside button")
	b.Expect(openNode, "127.1.0.65:6346")
	b.Eval("history.back()")
	b.Await(openNode, undrawn)
	b.Submit(".network input", absent)
	b.Expect(`all(".results p")`, "This page holds 20,000 of 20,500 nodes. Yours may be outside the sample.")
	b.ExpectNoProblems()
}

func TestInABrowserAnOpenedRowIsInViewInALowWindow(t *testing.T) {
	b := browsertest.Open(t, written(t, star(70), HTML))
	for _, size := range [][2]int64{{1366, 650}, {844, 390}, {667, 375}} {
		b.Resize(size[0], size[1])
		for _, row := range []string{"127.1.0.65", "127.1.0.7"} { // a long panel, and a short one
			b.Enter(".nodes input", row)
			b.Eval(`$(".nodes tbody").scrollIntoView()`)
			b.Press(".nodes td button")
			b.Expect(fmt.Sprintf("[innerWidth, %s, %s]", openNode, inView("aside")), fmt.Sprintf("%d,%s:6346,true", size[0], row))
		}
	}
	b.ExpectNoProblems()
}

func TestInABrowserAnOpenNodeHasAURL(t *testing.T) {
	b := browsertest.Open(t, written(t, star(70), HTML), browsertest.NoWebGL)
	const state = `[location.hash, ` + openNode + `]`
	b.Submit(".network input", "127.1.0.6")
	b.Submit(".network input", "127.1.0.7")
	b.Expect(state, "#node=127.1.0.7:6346,127.1.0.7:6346")
	b.Reload()
	b.Await(state, "#node=127.1.0.7:6346,127.1.0.7:6346")
	b.LeaveAndGoBack()
	b.Await(state, "#node=127.1.0.7:6346,127.1.0.7:6346")
	for _, want := range []string{"#node=127.1.0.6:6346,127.1.0.6:6346", ","} {
		b.Eval("history.back()")
		b.Await(state, want)
	}

	b.Resize(1366, 400)
	b.Follow("#node=127.1.0.9:6346")
	b.Await(`[`+openNode+`, `+inView("aside h3")+`]`, "127.1.0.9:6346,true")
	b.Eval(`location.hash = "node=%<b>"`)
	b.Await(`[$(".network input").value, all("aside h3, .results h4")]`, "%<b>,Matches: 0")
	b.ExpectNoProblems()
}

func TestInABrowserListsSayHowTheyEndedAndCountsNameTheirUnits(t *testing.T) {
	sharer := func(i int, outcome node.ShareOutcome, files int) node.Result {
		return node.Result{Addr: numbered(i), Outcome: node.Crawled, Transport: node.TCP, Share: &node.Share{Outcome: outcome, Files: make([]node.File, files)}}
	}
	six := netip.MustParseAddrPort("[::1]:6346")
	results := []node.Result{
		sharer(1, node.ListWhole, 900), sharer(2, node.ListCut, 1750), sharer(3, node.BrowseDisabled, 0),
		{Addr: six, Outcome: node.Crawled, Transport: node.TCP},
	}
	results[0].Peers = []netip.AddrPort{numbered(2), numbered(3), six}
	c := record(Options{Full: true}, results)
	c.Join(numbered(3), six)
	b := browsertest.Open(t, written(t, c, HTML), browsertest.NoWebGL)

	b.Eval(`window.column = (name) => all(".nodes td:nth-child(" + (all(".nodes th").indexOf(name) + 1) + ")").join("|")`)
	b.Eval(`[...document.querySelectorAll(".nodes th")].find((th) => th.textContent === "files").click()`)
	b.Expect(`column("files")`, "1,750 (partial)|900||")
	b.Expect(`column("list")`, "partial (cut)|listed|refused (disabled)|")

	b.Expect(`all(".legend button")`, "crawled 3 servents")
	b.Expect(`$(".nodes option[value=crawled]").textContent`, "crawled (4 addresses)")
	b.Expect(`all(".parts b")`, "untried,connect_timeout,connect_error,protocol_error,crawled")
	b.Expect(`all(".parts span").at(-1)`, "4 addresses · 100.0%")
	b.ExpectNoProblems()
}

func TestACrawlIsSimulatedOnlyIfMostAgentsSaySo(t *testing.T) {
	for marked, want := range []bool{false, false, false, true, true} {
		results := []node.Result{{Addr: numbered(9), Outcome: node.Refused}}
		for i := range 4 {
			results = append(results, node.Result{Addr: numbered(i + 1), Outcome: node.Crawled, Transport: node.TCP, Agent: "LimeWire/5.6.2"})
			if i < marked {
				results[i+1].Agent += " (simulated)"
			}
		}
		c := record(Options{}, results)
		for _, format := range []Format{Text, HTML} {
			if got := strings.Contains(written(t, c, format), "This network was simulated"); got != want {
				t.Errorf("with %d of 4 agents marked, the %s says that it is simulated: %t", marked, format, got)
			}
		}
	}
}

func TestInABrowserAFailedCrawlLeadsWithItsCause(t *testing.T) {
	c := record(Options{Full: true}, []node.Result{{Addr: numbered(1), Outcome: node.Refused}})
	c.Run.Failure = "no node was crawled: the connection was refused"
	b := browsertest.Open(t, written(t, c, HTML), browsertest.NoWebGL)
	b.Expect(`$("main").firstElementChild.textContent`, "This run failed "+c.Run.Failure)
	b.Expect(`all("h2, .figures dt")`, "Nodes discovered,Answered,Nodes,Statuses and reasons")
	b.ExpectNoProblems()
}

func TestAPageTellsFailureEvenWithoutTheRunsOwnWords(t *testing.T) {
	refused := []node.Result{{Addr: numbered(1), Outcome: node.Refused}}
	for _, test := range []struct {
		results []node.Result
		ending  Ending
		want    string
	}{
		{refused, Finished, "no node was crawled: the first bootstrap node ended as connect_error (refused)"},
		{nil, TimeLimit, "no node was crawled: no bootstrap node was found"},
		{sample(), Failed, "an error cut the crawl short"},
		{refused, Unfinished, ""},
		{refused, Interrupted, ""},
		{sample(), Finished, ""},
	} {
		c := record(Options{}, test.results)
		c.Run.Ending = test.ending
		if got := c.output().page().Failure; got != test.want {
			t.Errorf("%s with %d results: got %q, want %q", test.ending, len(test.results), got, test.want)
		}
	}
}

func TestEveryChartHasABaseAndOnlyStatusesHaveColours(t *testing.T) {
	colours := map[string]int{"crawled": page.Green, "protocol_error": page.Orange, "connect_error": page.Red, "connect_timeout": page.Pink, "untried": page.Grey}
	check := func(title, name string, colour int) {
		if colour != colours[name] {
			t.Errorf("%s: %q has colour %d", title, name, colour)
		}
	}
	var titles []string
	for _, section := range record(Options{Full: true}, sample()).output().page().Sections {
		titles = append(titles, section.Title)
		_, isProse := section.Content.(page.Sentences)
		if section.Base == "" && section.Title != "Nodes" && !isProse {
			t.Errorf("%s has no base", section.Title)
		}
		switch content := section.Content.(type) {
		case page.Network:
			for i, colour := range content.Colours {
				check(section.Title, content.Groups[i], colour)
			}
		case page.Lines:
			for i, colour := range content.Colours {
				check(section.Title, content.Series[i].Name, colour)
			}
		case page.Bars:
			for _, row := range content.Rows {
				if !row.Indent {
					check(section.Title, row.Label, row.Colour)
				}
			}
		}
	}
	if !slices.Contains(titles, "File lists") || !slices.Contains(titles, "Most replicated files") {
		t.Errorf("the sections are %s", strings.Join(titles, ", "))
	}
}
