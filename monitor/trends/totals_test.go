package trends

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// player writes a random history, with all that may be learnt late: ends, gaps, and start times.
type player struct {
	t    *testing.T
	rng  *rand.Rand
	path string
	file *history.File
	now  roster.Time
	last [40]roster.Up
}

func newPlayer(t *testing.T, seed uint64) *player {
	t.Helper()
	p := &player{t: t, rng: rand.New(rand.NewPCG(seed, 1)), path: filepath.Join(t.TempDir(), "random.db"), now: minute(0)}
	for i := range p.last {
		p.last[i].Addr = netip.MustParseAddrPort(fmt.Sprintf([]string{"203.0.113.%d:1", "203.0.113.%d:2", "[2001:db8::%d]:1"}[i%3], i))
	}
	p.begin()
	t.Cleanup(func() { p.file.Close() })
	return p
}

func (p *player) begin() {
	var err error
	p.file, err = history.Open(p.path)
	must(p.t, err)
	_, err = p.file.Begin(p.now, history.Settings{Every: 10 * time.Minute, Probe: time.Duration(1+p.rng.IntN(9)) * time.Minute})
	must(p.t, err)
	if seen := p.file.Seen(); seen != 0 {
		must(p.t, p.file.Store([]roster.Change{roster.Gap{Start: seen, End: p.now, Cause: roster.Stopped}}, p.now))
	}
}

func (p *player) since(t roster.Time) roster.Time {
	return t + 1 + roster.Time(p.rng.Int64N(int64(p.now-t)))
}

func (p *player) turn() {
	before := p.now
	p.now = p.now.Add(time.Duration(1+p.rng.IntN(120)) * time.Minute)
	round := roster.Round{Started: before, Ended: before + 1000, Result: roster.Finished, Answered: 1}
	var err error
	round.ID, err = p.file.BeginRound(round)
	must(p.t, err)
	changes := []roster.Change{round}
	for i := range p.last {
		changes = append(changes, p.move(&p.last[i], before)...)
	}
	if p.rng.IntN(8) == 0 {
		start := p.since(p.now.Add(-3 * time.Hour))
		changes = append(changes, roster.Gap{Start: start, End: start + 600_000, Cause: roster.CutOff, Zone: []string{"", "public IPv6"}[p.rng.IntN(2)]})
	}
	must(p.t, p.file.Store(changes, p.now))
}

func (p *player) move(s *roster.Up, before roster.Time) []roster.Change {
	up := s.Start != 0 && s.End == 0
	switch dice := p.rng.IntN(10); {
	case !up && dice < 3:
		s.Session = roster.Session{StartAfter: before, Start: p.since(before)}
		return []roster.Change{*s}
	case up && dice < 2:
		s.End, s.EndedBy = max(p.since(s.Start), s.Start), []roster.Ending{roster.Left, roster.Left, roster.Excluded}[p.rng.IntN(3)]
		s.EndAfter = max(s.Start, s.End.Add(-time.Minute))
		return []roster.Change{roster.Down(*s)}
	case up && dice == 2:
		s.LiveSince = node.UnixTime(s.Start/1000) - node.UnixTime(p.rng.IntN(600))
		return []roster.Change{roster.Dated(*s)}
	case up && dice == 3:
		return []roster.Change{roster.Named{Addr: s.Addr, At: p.now, Agent: strconv.Itoa(p.rng.IntN(5))}}
	}
	return nil
}

func (p *player) unread() (sessions int) {
	must(p.t, history.Read(p.path, func(h *history.History) error {
		stored, err := h.Totals()
		must(p.t, err)
		if !newTally(h).Resume(stored.Figures) {
			p.t.Fatal("fresh totals do not hold")
		}
		return h.EachNode(stored.Rest(), func(n *history.Node) bool {
			sessions += len(n.Sessions)
			return true
		})
	}))
	return sessions
}

func summaryOf(t *testing.T, path string, options Options) (s map[string]json.RawMessage) {
	t.Helper()
	var got struct{ Summary map[string]json.RawMessage }
	options.Format = report.JSON
	must(t, json.Unmarshal([]byte(written(t, path, options)), &got))
	delete(got.Summary, "settings")
	return got.Summary
}

func TestTheRunningTotalsGiveTheFiguresOfAFullWalk(t *testing.T) {
	for seed := range uint64(3) {
		p := newPlayer(t, seed)
		for turn := range 120 {
			p.turn()
			switch p.rng.IntN(30) {
			case 0:
				must(t, p.file.Close())
				p.now = p.now.Add(time.Hour)
				p.begin()
			case 1:
				must(t, p.file.Drop(t.Context(), p.now.Add(-60*time.Hour), p.now))
			}
			if turn%3 == 0 {
				must(t, Tally(t.Context(), p.file))
			}
			if turn%5 != 0 {
				continue
			}
			quick := summaryOf(t, p.path, Options{Summary: true})
			for key, want := range summaryOf(t, p.path, Options{}) {
				if string(quick[key]) != string(want) {
					t.Fatalf("seed %d, turn %d: %s is\n%s, want\n%s", seed, turn, key, quick[key], want)
				}
			}
		}
		must(t, Tally(t.Context(), p.file))
		if unread := p.unread(); unread > len(p.last) {
			t.Errorf("seed %d: %d sessions are left to read", seed, unread)
		}
	}
}

func TestWindowsAddUpToTheWhole(t *testing.T) {
	p := newPlayer(t, 7)
	for range 60 {
		p.turn()
	}
	figure := func(key string, w Window) (n int) {
		must(t, json.Unmarshal(summaryOf(t, p.path, Options{Window: w})[key], &n))
		return n
	}
	middle := minute(30 * 60)
	for _, key := range []string{"arrivals", "departures"} {
		if first, second, whole := figure(key, Window{To: middle}), figure(key, Window{From: middle}), figure(key, Window{}); first+second != whole || first*second == 0 {
			t.Errorf("%s: %d and %d, of %d", key, first, second, whole)
		}
	}
	timeline := func(w Window) []string {
		var steps []string
		for line := range strings.Lines(written(t, p.path, Options{Format: report.CSV, Summary: true, Window: w})) {
			steps = append(steps, strings.Join(strings.Split(line, ",")[:5], ","))
		}
		return steps[1:]
	}
	whole, part := timeline(Window{From: minute(-600), Step: time.Hour}), timeline(Window{From: minute(600), To: middle, Step: time.Hour})
	if !slices.Equal(part, whole[10:30]) {
		t.Errorf("the window has\n%v, and the whole\n%v", part, whole[10:30])
	}
}

func TestAWindowThatShowsNothingIsRefused(t *testing.T) {
	path := sample(t)
	for w, want := range map[Window]string{
		{From: minute(20), To: minute(10)}: "earlier time first",
		{From: minute(100)}:                "runs from 2030-01-01 00:00:00 to 2030-01-01 01:40:00",
		{To: minute(-1)}:                   "outside it",
		{Step: time.Millisecond}:           "choose 1s or more",
		{Step: time.Microsecond}:           "milliseconds",
	} {
		if err := Write(new(strings.Builder), path, Options{Window: w}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", w, err)
		}
	}
}

func TestTheRowsOfSessionsGiveTheReportsMedian(t *testing.T) {
	p := newPlayer(t, 3)
	for range 100 {
		p.turn()
	}
	rows, err := csv.NewReader(strings.NewReader(written(t, p.path, Options{Sessions: true}))).ReadAll()
	must(t, err)
	seconds := func(cell string) time.Duration {
		d, err := time.ParseDuration(cell + "s")
		must(t, err)
		return d
	}
	var table lifeTable
	sessions := map[string]bool{}
	for _, row := range rows[1:] {
		sessions[row[0]+row[1]] = true
		if row[2] != "" {
			table.add(stretch{seconds(row[2]), seconds(row[3]), row[4] == "false"})
		}
	}
	var got struct{ Summary summaryFigures }
	must(t, json.Unmarshal([]byte(written(t, p.path, Options{Format: report.JSON})), &got))
	median := *table.curve(floorNear(seconds(rows[1][5]))).quantile(0.5)
	if math.Abs(median-got.Summary.Median) > 0.01 || len(sessions) != got.Summary.Sessions {
		t.Errorf("%d sessions with a median of %v, and the report has %+v", len(sessions), median, got.Summary)
	}
}

type summaryFigures struct {
	Sessions int
	Median   float64 `json:"session_median_seconds"`
}

func TestAZoneThatGoesBlindFirstMakesNoDip(t *testing.T) {
	var changes []roster.Change
	for _, addr := range []string{"203.0.113.1:1", "203.0.113.2:1", "[2001:db8::1]:1"} {
		changes = append(changes, roster.Up{Addr: netip.MustParseAddrPort(addr), Session: roster.Session{Start: minute(0)}})
	}
	path := stored(t, append(changes,
		roster.Gap{Start: minute(40).Add(-13 * time.Second), End: minute(55), Cause: roster.CutOff, Zone: "public IPv6"},
		roster.Gap{Start: minute(40).Add(13 * time.Second), End: minute(55), Cause: roster.CutOff, Zone: "public IPv4"})...)
	got := written(t, path, Options{Format: report.CSV, Summary: true})
	if !strings.Contains(got, "00:40:00.000Z,3,") || !strings.Contains(got, "00:50:00.000Z,,") {
		t.Error(got)
	}
}

func TestAFloodOfAgentsHidesNoHonestOne(t *testing.T) {
	var changes []roster.Change
	for port := range uint16(35) {
		addr := netip.AddrPortFrom(netip.MustParseAddr("203.0.113.1"), 1+port)
		changes = append(changes, roster.Up{Addr: addr, Session: roster.Session{Start: minute(0)}}, roster.Named{Addr: addr, At: minute(0), Agent: "honest"})
		for i := roster.Time(1); port < 30 && i < 400; i++ {
			changes = append(changes, roster.Named{Addr: addr, At: minute(0) + 15_000*i, Agent: fmt.Sprint(port, "/", i)})
		}
	}
	must(t, history.Read(stored(t, changes...), func(h *history.History) error {
		s, err := surveyAll(h)
		must(t, err)
		if first := s.summary().Agents[0]; first.Agent != "honest" || *first.Counts[9] != 5 || len(s.Timeline.Agents) > 2*35*len(s.Timeline.Steps) {
			t.Errorf("the commonest is %q, and %d counts are kept", first.Agent, len(s.Timeline.Agents))
		}
		return nil
	}))
}

func TestALongHistoryIsTalliedInPartsAndItsQuickPageListsTheLiveNodes(t *testing.T) {
	var changes []roster.Change
	for port := range uint16(51) {
		addr := netip.AddrPortFrom(netip.MustParseAddr("203.0.113.1"), 1+port)
		for i := range roster.Time(1000) {
			start := minute(1) + 4000*i
			changes = append(changes, roster.Up{Addr: addr, Session: roster.Session{Start: start, EndAfter: start + 1000, End: start + 2000, EndedBy: roster.Left}})
		}
		if port == 50 {
			changes = append(changes, roster.Up{Addr: addr, Session: roster.Session{Start: minute(90)}})
		}
	}
	p := &player{t: t, path: stored(t, changes...)}
	file, err := history.Open(p.path)
	must(t, err)
	defer file.Close()
	must(t, Tally(t.Context(), file))
	page := written(t, p.path, Options{Format: report.HTML, Quick: true})
	if unread := p.unread(); unread != 1 || !strings.Contains(page, ">51,001<") || !strings.Contains(page, "203.0.113.1:51") || strings.Contains(page, "203.0.113.1:50") {
		t.Errorf("%d sessions are left to read, or the page is wrong", unread)
	}
}
