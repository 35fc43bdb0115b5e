package monitor

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/page/browsertest"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
)

func TestTheLivePageKeepsTheReadersPlaceAcrossAnUpdateAndAGap(t *testing.T) {
	start := roster.TimeOf(time.Date(2026, 3, 1, 22, 0, 0, 0, time.UTC))
	at := func(minutes float64) roster.Time { return start.Add(time.Duration(minutes * float64(time.Minute))) }
	addr := func(n int) netip.AddrPort { return netip.MustParseAddrPort(fmt.Sprintf("127.1.0.%d:6346", n)) }
	arrive := func(n int, minutes float64) []roster.Change {
		return []roster.Change{roster.Up{Addr: addr(n), Session: roster.Session{Start: at(minutes)}}, roster.Named{Addr: addr(n), At: at(minutes), Agent: fmt.Sprint("Servent/", n%2)}}
	}
	path, meter := filepath.Join(t.TempDir(), "live.db"), new(Meter)
	file, err := history.Open(path)
	must(t, err)
	defer file.Close()
	_, err = file.Begin(start, history.Settings{Every: 10 * time.Minute, Probe: time.Minute})
	must(t, err)
	round, err := file.BeginRound(roster.Round{Started: at(150)})
	must(t, err)
	changes := []roster.Change{
		roster.Gap{Start: at(100), End: at(102.1), Cause: roster.Stalled}, roster.Gap{Start: at(110), End: at(110.5), Cause: roster.Stalled},
		roster.Round{ID: round, Started: at(150), Ended: at(151), Result: roster.Finished},
	}
	for n := range 5 {
		session := roster.Session{Start: at(float64(10 * n)), EndAfter: at(float64(10*n + 4)), End: at(float64(10*n + 5)), EndedBy: roster.Left}
		changes = append(changes, roster.Up{Addr: addr(1), Session: roster.Session{Start: session.Start}}, roster.Down{Addr: addr(1), Session: session})
	}
	for n := 1; n <= 60; n++ {
		changes = append(changes, arrive(n, float64(n+50))...)
	}
	must(t, file.Store(changes, at(200)))
	setStatus := func(status roster.Status) {
		meter.update(nil, status, Sent{})
		meter.mu.Lock()
		defer meter.mu.Unlock()
		meter.reading.Updated = time.Now().Add(time.Hour) // so that it never seems stuck
	}
	setStatus(roster.Status{})
	server := serveSite(t, Serve, path, meter)

	b := browsertest.Visit(t, "http://"+server.Addr+"/", browsertest.NoWebGL)
	b.Eval(`window.card = (title) => [...document.querySelectorAll("section")].find((s) => s.firstElementChild.textContent === title)`)
	b.Eval(`window.column = (title, n) => [...card(title).querySelectorAll("tr:not(.details) td:nth-child(" + n + ")")].map((e) => e.textContent)`)
	await := func(expression, want string) {
		t.Helper()
		b.Until(expression+" to be "+want, func() bool {
			b.Eval(`(document.dispatchEvent(new Event("visibilitychange")), new Promise((done) => setTimeout(done, 300)))`) // in place of the timer
			return b.Eval(expression) == want
		})
	}
	const (
		status = `$("#live").textContent.split(":")[0]`
		pager  = `card("Nodes").querySelector("[role=status]").textContent`
		place  = `[$("input").value, $("select").value, document.documentElement.dataset.theme, document.activeElement.type, $("details").open,
			card("Nodes").querySelector("[aria-sort=descending]").textContent, all(".details li").length, Math.round(card("Nodes").getBoundingClientRect().top)]`
	)
	b.Expect(status, "Watching now.")
	b.Expect(`[...card("Population").querySelectorAll("text.x")].map((e) => e.textContent)`, "22:00,23:00,Mar 2,01:00")
	b.Expect(`$(".event title").textContent`, "2026-03-02 00:30:00: a crawl that nobody answered")
	b.Expect(`[...card("Population").querySelectorAll(".band")].at(-1).textContent`, "time (UTC): 2026-03-02 01:20:00 · answering: 60")
	b.Expect(`column("Population", 2).at(-1)`, "60")
	b.Enter("input", "127.1.9.9:1")
	b.Expect(`$(".lookup:not([hidden])").getAttribute("href")`, "nodes/127.1.9.9%3A1")

	b.Press("#theme")
	b.Press("summary")
	b.Eval(`card("Gaps").querySelector("th.numeric").click()`)
	b.Eval(`card("Nodes").querySelectorAll("th")[4].click()`)
	b.Choose("select", "Servent/1")
	b.Enter("input", "127.1.0.")
	b.Press("td button")
	b.Eval(`scrollBy(0, card("Nodes").getBoundingClientRect().top)`)
	b.Expect(pager, "1–15 of 30")
	b.Expect(`all(".details li").length`, "6")
	before := b.Eval(place)

	must(t, file.Store(arrive(61, 205), at(210)))
	await(pager, "1–15 of 31")
	b.Expect(place, before)

	gap := roster.Gap{Start: at(210), Cause: roster.CutOff}
	must(t, file.Store([]roster.Change{gap}, at(340)))
	setStatus(roster.Status{Blind: true})
	await(status, "Not watching now")
	b.Expect(`column("Gaps", 2).map((length) => length.split(" ")[1])`, "h,min,s")
	b.Expect(`$("main").textContent.match(/\d+ gaps?/g)`, "3 gaps")
	b.Expect(place, before)

	setStatus(roster.Status{})
	await(status, "Watching now.")
	b.ExpectNoProblems()

	server.Close()
	b.Eval(`document.dispatchEvent(new Event("visibilitychange"))`)
	b.Eval(`new Promise((done) => { const look = () => ($("#live.trouble") ? done() : setTimeout(look, 50)); look() })`)
	b.Expect(status, "The server does not answer, so these figures may be out of date.")
}
