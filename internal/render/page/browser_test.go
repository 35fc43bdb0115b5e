package page

import (
	"fmt"
	"image"
	"image/color"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/netcrawl/netcrawl/internal/render/page/browsertest"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

func TestAHostilePageWorksAndStaysInertInABrowser(t *testing.T) {
	p := sample(t, hostile)
	p.Figures, p.Parts, p.Subtitle, p.Failure = nil, nil, "", "" // leaves the graph in view
	b := browsertest.Open(t, render(t, p))
	shown := text.Terminal(hostile)
	blue, orange, darkBlue := color.RGBA{0x0b, 0x6f, 0xb8, 255}, color.RGBA{0xe6, 0x95, 0, 255}, color.RGBA{0x4a, 0x9e, 0xea, 255}

	// The nodes are drawn, and a click shows one's fields and neighbours.
	b.AwaitDisc(orange, true)
	b.Click(b.AwaitDisc(blue, true))
	b.Await(`$("aside h3")?.textContent`, "hub"+shown)
	b.Expect(`$("aside dt").textContent + $("aside dd").textContent`, shown+shown)
	b.Expect(`[...$("aside").querySelectorAll("h4, button")].map((e) => e.textContent)`,
		"Links to: 1,one"+shown+",Linked from: 1,two"+shown)

	// A search dims the other nodes, and a match that is chosen comes to the middle.
	b.Enter(".network input", "TWO")
	b.Expect(`$(".results").textContent`, "Matches: 1two"+shown)
	b.AwaitDisc(blue, false)
	b.Press(".results button")
	b.Until("the match to be centred", func() bool {
		at, _ := b.Disc(orange)
		return b.Eval(fmt.Sprintf("Math.abs(%d - innerWidth / 2) < 20", at.X)) == "true"
	})
	b.Press(".zoom [value=Escape]")
	b.Expect(`$("aside").textContent`, "")

	// The legend hides a group, and the theme repaints the rest.
	b.Press(".legend .c1")
	b.AwaitDisc(orange, false)
	b.Press("#theme")
	b.AwaitDisc(darkBlue, true)

	// The table pages, sorts by amount and filters.
	const status, firstCell = `$(".pager span").textContent`, `$("td").textContent`
	b.Press(".next")
	b.Expect(status, "16–30 of 40")
	b.Press("th.numeric button")
	b.Expect(firstCell, "row-39 "+shown)
	b.Enter(".table input", "ROW-1")
	b.Expect(status, "1–11 of 11")
	b.Expect(firstCell, "row-19 "+shown)
	b.Enter(".table input", "absent")
	b.Expect(status, "No row matches.")

	b.Expect(`document.title`, shown)
	b.Expect(`[typeof pwned, document.images.length, document.images[0].naturalWidth]`, "undefined,1,64")
	b.ExpectNoProblems()

	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the page reached the network")
	}))
	defer server.Close()
	b.Expect(fmt.Sprintf(`fetch(%q, {mode: "no-cors"}).catch(() => "refused")`, server.URL), "refused")
}

func TestWithoutWebGLThePageSaysSoAndTheRestWorks(t *testing.T) {
	b := browsertest.Open(t, render(t, sample(t, "x")), browsertest.NoWebGL)
	b.Await(`$(".network").innerText.includes("needs WebGL")`, "true")
	b.Enter(".network input", "hub")
	b.Press(".results button")
	b.Expect(`$("aside h3").innerText`, "hubx")
	b.Enter(".table input", "row-39")
	b.Expect(`$("tbody").rows.length`, "1")
	b.ExpectNoProblems()
}

func TestOnAPhoneOneFingerScrollsOrTapsAndTwoMoveTheGraph(t *testing.T) {
	p := sample(t, "x")
	p.Figures, p.Parts, p.Subtitle, p.Failure = nil, nil, "", ""
	b := browsertest.Open(t, render(t, p))
	b.BecomePhone()
	blue := color.RGBA{0x0b, 0x6f, 0xb8, 255}

	hub := b.AwaitDisc(blue, true)
	b.Touch(image.Pt(0, 40), hub.Add(image.Pt(-40, -60)), hub.Add(image.Pt(40, -60)))
	b.Until("two fingers to move the hub", func() bool {
		at, _ := b.Disc(blue)
		return at.Y > hub.Y+20
	})
	b.Expect("scrollY", "0")

	b.Press(".zoom [value=Escape]")
	b.Until("the view to be reset", func() bool {
		at, _ := b.Disc(blue)
		return at == hub
	})
	// On a loaded machine a touch can last long enough to be another gesture, so these two are repeated.
	b.Until("a tap to open the hub", func() bool {
		b.Touch(image.Point{}, hub)
		return b.Eval(`all("aside h3")`) == "hubx"
	})
	b.Until("one finger to scroll the page", func() bool {
		b.Touch(image.Pt(0, -200), hub)
		return b.Eval("scrollY > 0") == "true"
	})
	b.ExpectNoProblems()
}

func TestTheFocusIsNeverUnderThePinnedColumn(t *testing.T) {
	table := Table{Headings: []string{"name"}, Rows: [][]string{{"a long name for a row"}}}
	for i := range 10 {
		table.Headings = append(table.Headings, fmt.Sprint("column ", i))
	}
	b := browsertest.Open(t, render(t, only(table)), browsertest.NoWebGL)
	b.Resize(390, 844)
	b.Eval(`$("th:last-child button").focus()`)
	for i := 8; i >= 0; i-- {
		b.TabBack()
		b.Await(`[document.activeElement.textContent, document.activeElement.getBoundingClientRect().left > $("th").getBoundingClientRect().right - 1]`,
			fmt.Sprintf("column %d,true", i))
	}
	b.ExpectNoProblems()
}

func TestAnUnfoldedRowHasAURL(t *testing.T) {
	table := Table{Headings: []string{"address"}, Search: true}
	for i := range 40 {
		table.Rows, table.Details = append(table.Rows, []string{fmt.Sprintf("[::%d]:1", i)}), append(table.Details, []string{fmt.Sprint("session ", i)})
	}
	const unfolded = `all(".details:not([hidden]) li")`
	b := browsertest.Open(t, render(t, only(table)), browsertest.NoWebGL)
	b.Follow("#node=[::33]:1")
	b.Await(unfolded, "session 33")
	b.Press("td button")
	b.Reload()
	b.Await(unfolded, "session 30")
	b.Enter("input", "::2")
	b.Eval("history.back()")
	b.Await(unfolded, "session 33")
	b.Eval(`location.hash = "node=absent"`)
	b.Await(`[$("input").value, $(".pager span").textContent]`, "absent,No row matches.")
	b.ExpectNoProblems()
}

func TestAStrangersLinkIsOnlySearchedFor(t *testing.T) {
	b := browsertest.Open(t, render(t, sample(t, "x")), browsertest.NoWebGL)
	b.Follow("#node=%3Cimg%20src=x%20onerror=pwned=1%3E%1B%E2%80%AE%ZZ")
	b.Await(`$(".finder input").value.startsWith("<img src=x onerror=pwned=1>")`, "true")
	b.Expect(`[window.pwned, $("img[src=x]")]`, ",")
	b.ExpectNoProblems()
}
