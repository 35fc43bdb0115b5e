package trends

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/monitor/roster"
	"github.com/netcrawl/netcrawl/report"
)

func TestSessionsFoundLateOrCutShortDoNotBiasTheEstimate(t *testing.T) {
	for name, draw := range map[string]func(*rand.Rand) float64{ // each has a median of 1
		"exponential": func(r *rand.Rand) float64 { return r.ExpFloat64() / math.Ln2 },
		"log-normal":  func(r *rand.Rand) float64 { return math.Exp(1.5 * r.NormFloat64()) },
		"Pareto":      func(r *rand.Rand) float64 { return math.Pow(1-r.Float64(), -1) - 1 },
	} {
		rng := rand.New(rand.NewPCG(1, 1))
		hours := func(h float64) time.Duration { return time.Duration(h * float64(time.Hour)) }
		const trials = 40
		sum, covered := 0.0, 0
		for range trials {
			var table lifeTable
			for range 3000 {
				length, found, left := draw(rng), rng.Float64()/4, 2*rng.Float64()
				if min(length, left) > found {
					table.add(stretch{hours(found), hours(min(length, left)), length < left})
				}
			}
			sum += *table.curve(0).quantile(0.5) / 3600
			if low, high := table.curve(0).medianBounds(); *low < 3600 && 3600 < *high {
				covered++
			}
		}
		if mean := sum / trials; math.Abs(mean-1) > 0.03 || covered < 0.85*trials {
			t.Errorf("%s: the median averages %.3f, and its interval held the truth %d times of %d", name, mean, covered, trials)
		}
	}
}

func TestNoMedianIsGivenBeyondTheAgesThatWereWatched(t *testing.T) {
	var table lifeTable
	for i := range 100 {
		table.add(stretch{0, time.Minute, i < 30})
	}
	if c := table.curve(0); c.quantile(0.5) != nil || c.quantile(0.1) == nil {
		t.Errorf("the curve is %v", c)
	}
}

func minute(n time.Duration) roster.Time { return roster.Time(1_893_456_000_000).Add(n * time.Minute) } // from 2030

const hostile = "=1+1\x1b[2J<script>alert(1)</script>"

// stored returns a file of 100 minutes.
func stored(t *testing.T, changes ...roster.Change) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "sample.db")
	f, err := history.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if _, err := f.Begin(minute(0), history.Settings{Bootstrap: []string{"203.0.113.1:1"}, Every: 10 * time.Minute, Probe: time.Minute}); err != nil {
		t.Fatal(err)
	}
	if err := f.Store(changes, minute(100)); err != nil {
		t.Fatal(err)
	}
	return path
}

// sample has a gap from minute 40 to 60.
func sample(t *testing.T, more ...roster.Change) (path string) {
	t.Helper()
	up := func(port uint16, startAfter, start, endAfter, end time.Duration) roster.Up {
		s := roster.Session{Start: minute(start)}
		if startAfter > 0 {
			s.StartAfter = minute(startAfter)
		}
		if end > 0 {
			s.EndAfter, s.End, s.EndedBy = minute(endAfter), minute(end), roster.Left
		}
		return roster.Up{Addr: netip.AddrPortFrom(netip.MustParseAddr("203.0.113.1"), port), Session: s}
	}
	stays := up(1, 0, 0, 0, 0)
	return stored(t, append([]roster.Change{
		stays, up(2, 0, 0, 18, 20), up(2, 70, 72, 0, 0), up(3, 0, 0, 39, 61), up(4, 35, 62, 0, 0),
		roster.Named{Addr: stays.Addr, At: minute(0), Agent: "old"}, roster.Named{Addr: stays.Addr, At: minute(75), Agent: hostile},
		roster.Gap{Start: minute(40), End: minute(60), Cause: roster.Stalled},
	}, more...)...)
}

func written(t *testing.T, path string, options Options) string {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, path, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAGapCountsForNoNode(t *testing.T) {
	path := sample(t)
	const timeline = `time,population,arrivals,departures,watched_seconds,agent old,agent =1+1\x1b[2J<script>alert(1)</script>,present
2030-01-01T00:10:00.000Z,3,0,0,600,1,0,
2030-01-01T00:20:00.000Z,2,0,1,600,1,0,
2030-01-01T00:30:00.000Z,2,0,0,600,1,0,
2030-01-01T00:40:00.000Z,,0,0,600,,,
2030-01-01T00:50:00.000Z,,0,0,0,,,
2030-01-01T01:00:00.000Z,2,0,0,0,1,0,
2030-01-01T01:10:00.000Z,2,0,0,600,1,0,
2030-01-01T01:20:00.000Z,3,1,0,600,0,1,
2030-01-01T01:30:00.000Z,3,0,0,600,0,1,
2030-01-01T01:40:00.000Z,3,0,0,600,0,1,
`
	if got := written(t, path, Options{Format: report.CSV, Summary: true}); got != timeline {
		t.Errorf("the timeline is\n%s", got)
	}
	var got struct {
		Nodes   []struct{ Availability float64 }
		Summary struct {
			Measured int `json:"sessions_measured"`
		}
	}
	if err := json.Unmarshal([]byte(written(t, path, Options{Format: report.JSON})), &got); err != nil || got.Summary.Measured != 1 {
		t.Fatalf("%+v, %v", got, err)
	}
	for i, want := range []float64{1, (19 + 29) / 80.0, 40 / 80.0, 1} {
		if got.Nodes[i].Availability != want {
			t.Errorf("node %d is %v available, want %v", i+1, got.Nodes[i].Availability, want)
		}
	}
}

func TestAnAgentStaysTextInEveryFormat(t *testing.T) {
	path := sample(t)
	for format, markup := range map[report.Format]string{report.Text: "\x1b", report.JSON: "<", report.CSV: ",=1", report.HTML: "<script>alert"} {
		for _, summary := range []bool{false, true} {
			got := written(t, path, Options{Format: format, Summary: summary})
			if strings.Contains(got, markup) || strings.Contains(got, "\x1b") || !strings.Contains(got, "alert(1)") {
				t.Errorf("%s, summary %v: the agent is missing, or live", format, summary)
			}
		}
	}
}

func TestEventsAreReplayedInOrder(t *testing.T) {
	var order []string
	for line := range strings.Lines(written(t, sample(t), Options{Format: report.JSONL})) {
		var e struct{ Event string }
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		order = append(order, e.Event)
	}
	if got := strings.Join(order, " "); got != "up up up down gap down up up" {
		t.Error(got)
	}
}

func TestASummaryNamesNoAddress(t *testing.T) {
	path := sample(t)
	for _, format := range []report.Format{report.Text, report.JSON, report.JSONL, report.CSV, report.HTML} {
		for _, summary := range []bool{false, true} {
			output := written(t, path, Options{Format: format, Summary: summary})
			if output == "" || strings.Contains(output, "203.0.113.") == summary {
				t.Errorf("%s, with Summary %v:\n%.500s", format, summary, output)
			}
		}
	}
}

func TestALesserZoneOutOfReachLeavesTheMonitorWatching(t *testing.T) {
	path := sample(t,
		roster.Up{Addr: netip.MustParseAddrPort("[2001:db8::1]:6346"), Session: roster.Session{Start: minute(0)}},
		roster.Gap{Start: minute(5), Cause: roster.CutOff, Zone: "public IPv6"})
	page := written(t, path, Options{Format: report.HTML})
	for _, want := range []string{">80.0 min<", "could not watch for 20.0 min. That", "1 node of public IPv6 could not be watched for 95.0 min"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestTheTimeThatANodeWasExcludedIsNotHeldAgainstIt(t *testing.T) {
	addr := netip.MustParseAddrPort("203.0.113.1:6346")
	path := stored(t,
		roster.Up{Addr: addr, Session: roster.Session{Start: minute(0), EndAfter: minute(10), End: minute(10), EndedBy: roster.Excluded}},
		roster.Up{Addr: addr, Session: roster.Session{Start: minute(90)}})
	if got := written(t, path, Options{Format: report.JSON}); !strings.Contains(got, `"availability":1,`) {
		t.Error(got)
	}
}

func TestSettingsShowOnlyWhatIsKnown(t *testing.T) {
	released, err := os.ReadFile("../history/testdata/v1.db")
	old := filepath.Join(t.TempDir(), "v1.db")
	if err := errors.Join(err, os.WriteFile(old, released, 0o600)); err != nil {
		t.Fatal(err)
	}
	for path, summary := range map[string]bool{old: false, sample(t): true} {
		got := written(t, path, Options{Format: report.JSON, Summary: summary})
		if !strings.Contains(got, `"probe_ns"`) || strings.Contains(got, `"max_nodes"`) || strings.Contains(got, `"bootstrap"`) == summary {
			t.Error(got)
		}
	}
}

func TestAStepThatAGapCutIsNotTakenForALull(t *testing.T) {
	path := sample(t, roster.Gap{Start: minute(72), End: minute(77), Cause: roster.Stopped})
	if got := written(t, path, Options{Summary: true}); !regexp.MustCompile(`01:20:00 .* 50.0%`).MatchString(got) {
		t.Error(got)
	}
	s := summary{StepSeconds: 600, Timeline: []moment{{Watched: 300}, {Watched: 590}}}
	if s.ifWatched(0, 7) != nil || s.ifWatched(1, 7) == nil {
		t.Error("the chart draws the wrong steps")
	}
}

func TestThePageOfALongWatchListsOnlyTheLatestGaps(t *testing.T) {
	var gaps []roster.Change
	for i := range roster.Time(2 * pageLog) {
		gaps = append(gaps, roster.Gap{Start: minute(1) + 10*i, End: minute(1) + 10*i + 1, Cause: roster.Stalled})
	}
	page := written(t, stored(t, gaps...), Options{Format: report.HTML})
	if rows := strings.Count(page, "stalled"); rows > pageLog+100 || !strings.Contains(page, "The latest 2,000 of 4,000.") {
		t.Errorf("%d rows", rows)
	}
}

func TestANetworkIsSimulatedIfMostOfItsNodesSaySo(t *testing.T) {
	for marked, want := range []bool{false, false, true, true} {
		var changes []roster.Change
		for i := range 3 {
			named := roster.Named{Addr: netip.AddrPortFrom(netip.MustParseAddr("203.0.113.1"), uint16(1+i)), At: minute(0), Agent: "Real/1"}
			if i < marked {
				named.Agent = "Model/1 (simulated)"
			}
			changes = append(changes, roster.Up{Addr: named.Addr, Session: roster.Session{Start: minute(0)}}, named)
		}
		for _, format := range []report.Format{report.Text, report.HTML, report.JSON} {
			if got := strings.Contains(written(t, stored(t, changes...), Options{Format: format}), "This network was simulated"); got != want {
				t.Errorf("with %d of 3 marked, the %v says so: %v", marked, format, got)
			}
		}
	}
}
