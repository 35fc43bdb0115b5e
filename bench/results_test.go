package bench

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/page/browsertest"
)

// madeUp fills a plan with invented runs, of which the second is the median.
func madeUp(t *testing.T, options Options) *record {
	t.Helper()
	options.Repeats = 3
	r := newRecord(mustPlan(t, options, 20_000), conditions{Version: "1.2.3", Hardware: hardware{CPU: "A <made-up> & slow CPU", Cores: 2}}, time.Time{})
	cpu := map[string]float64{reactor: 44, goroutine: 88, thread: 66, other: 55}
	perSocket := map[string]float64{reactor: 500, goroutine: 20_000, thread: 16_000}
	for _, g := range r.Groups {
		for _, row := range g.Rows {
			sockets := perSocket[row.Name] * float64(g.Sockets) / 1e6
			for _, noise := range []float64{1.25, 1, 0.9} {
				row.Runs = append(row.Runs, run{Figures: map[Metric]float64{
					CPUPerNode: cpu[row.Name] * noise, DiscoveredRate: 1e6 / cpu[row.Name] / noise, socketUse: 0.99,
					peakSockets: float64(g.Sockets), PeakMemory: (20 + sockets) * noise, PeakAnonymous: (5 + sockets) * noise,
					crawlSeconds: g.idealSeconds(), latencyP50: 510 * noise, latencyP99: 1200 * noise, switchesPerNode: noise,
				}})
			}
		}
	}
	return r
}

// saved returns the content of each file that the results are saved in.
func saved(t *testing.T, r *record) map[string]string {
	t.Helper()
	dir := t.TempDir()
	names, err := r.conclude().Save(dir)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(content)
	}
	return files
}

func TestOnAPhoneEachRowKeepsItsEngineInView(t *testing.T) {
	var markup strings.Builder
	if err := madeUp(t, Options{Sockets: []int{1000}}).conclude().WriteHTML(&markup); err != nil {
		t.Fatal(err)
	}
	b := browsertest.Open(t, markup.String(), browsertest.NoWebGL)
	b.Resize(390, 844)
	b.Eval(`($("td").scrollIntoView(), $(".table .scroll").scrollLeft = 1000)`)
	b.Expect(`$(".table .scroll").scrollLeft > 0`, "true")
	b.Expect(`((box) => document.elementFromPoint(box.right - 12, box.top + 12).textContent)($("td").getBoundingClientRect())`, "1,000 "+reactor)
	b.ExpectNoProblems()
}

func TestSpreadIsTheMedianAndRangeOfRunsThatEnded(t *testing.T) {
	for want, values := range map[Spread][]float64{{5, 5, 5}: {5}, {3, 2, 4}: {4, 2}, {2, 1, 90}: {90, 1, 2}} {
		runs := []run{{Crash: "killed"}}
		for _, v := range values {
			runs = append(runs, run{Figures: map[Metric]float64{CPUPerNode: v}})
		}
		if got := (&row{Runs: runs}).spreads()[CPUPerNode]; got != want {
			t.Errorf("%v: got %v, want %v", values, got, want)
		}
	}
}

func TestFiguresArePerNodeAndPerSecond(t *testing.T) {
	found := summary{Discovered: 1000, Answered: 400, Seconds: 2, Files: &count{50}}
	found.Audit.Rechecked = 250
	used := usage{cpu: 50 * time.Millisecond, memory: 12e6, anonymous: 3e6, threads: 5, sockets: 100, switches: 250}
	want := map[Metric]float64{
		contactedRate: 200, DiscoveredRate: 500, CPUPerNode: 50, CPUPerVisit: 40, PeakMemory: 12,
		peakThreads: 5, peakSockets: 100, simulatorCPU: 0.5, crawlSeconds: 2, switchesPerNode: 0.25,
		PeakAnonymous: 3, contenderCPU: 0.025, machineCPU: 0.75, foreignCPU: 0.4875, overflows: 7,
	}
	around := load{simulator: time.Second, busy: 3 * time.Second, idle: time.Second, overflows: 7}
	if got := newRun(found, used, around, 2); !maps.Equal(got.Figures, want) || got.SimulatorBound {
		t.Errorf("got %+v", got)
	}
	if !newRun(found, used, load{simulator: 1900 * time.Millisecond}, 2).SimulatorBound {
		t.Error("a simulator that used 95% of a core was not the limit")
	}
	if got := newRun(found, used, around, 0.5).Figures[machineCPU]; got != 1 {
		t.Errorf("a container's half core was %v busy", got)
	}
}

func TestRatioPairsTheRunsOfEachRepeat(t *testing.T) {
	r := madeUp(t, Options{Sockets: []int{1000}})
	runs := r.Groups[0].row(reactor).Runs // against the thread engine's 82.5, 66 and 59.4
	runs[0].Figures[CPUPerNode], runs[1], runs[2].Figures[CPUPerNode] = 41.25, run{Crash: "killed"}, 59.4
	results := r.conclude()
	got, _ := results.Series(0, reactor, CPUPerNode).Over(results.Series(0, thread, CPUPerNode)).Spread()
	if got != (Spread{0.75, 0.5, 1}) || !results.Faulty() {
		t.Errorf("got %v", got)
	}
}

func TestCSVHasEveryFigureOfTheJSONAndNoEmptyColumn(t *testing.T) {
	r := madeUp(t, Options{Preset: sweep, Sockets: []int{100}})
	found := summary{Discovered: 10, Seconds: 1, SocketUse: 1, Files: &count{}}
	if err := json.Unmarshal([]byte(`{"latency_ms": {}}`), &found); err != nil {
		t.Fatal(err)
	}
	full := newRun(found, usage{cpu: time.Millisecond}, load{}, 2)
	r.Groups[0].row(reactor).Runs = []run{full}
	r.Groups[0].row(thread).Runs = []run{{Crash: "killed"}}
	var out bytes.Buffer
	if err := r.conclude().WriteCSV(&out); err != nil {
		t.Fatal(err)
	}
	lines, err := csv.NewReader(&out).ReadAll()
	if err != nil || len(lines) != 4 {
		t.Fatal(lines, err)
	}
	for i, heading := range lines[0] {
		if lines[1][i]+lines[2][i]+lines[3][i] == "" {
			t.Errorf("%s is always empty", heading)
		}
	}
	for m, value := range full.Figures {
		i := slices.Index(lines[0], string(m))
		if i < 0 || lines[1][i] != fmt.Sprintf("%.4f", value) || lines[3][i] != "" {
			t.Errorf("%s is not %v for the reactor, and empty for a crash, in %q", m, value, lines)
		}
	}
}

func TestDirectoryWithAnySavedFileIsRefused(t *testing.T) {
	names, err := madeUp(t, Options{}).conclude().Save(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range append(names, "notes.txt") {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
		if err := PrepareDir(dir); (err == nil) != (name == "notes.txt") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOnlyTheReactorsFaultsFailTheBenchmark(t *testing.T) {
	for name, fails := range map[string]bool{goroutine: false, thread: false, reactor: true} {
		for _, fault := range []run{{Crash: "killed"}, {Wrong: []string{"off"}}} {
			r := madeUp(t, Options{})
			for _, g := range r.Groups {
				g.row(name).Runs = []run{fault}
			}
			if err := r.conclude().Err(); (err != nil) != fails {
				t.Errorf("%s, %v: got %v", name, fault, err)
			}
		}
	}
}

func TestTableShowsSpreadAndMarksFaults(t *testing.T) {
	r := madeUp(t, Options{Sockets: []int{15_000}})
	r.Groups[0].row(thread).Runs = []run{{Crash: "no more \x1b[2Jthreads"}}
	r.Groups[0].row(goroutine).Runs[0].Wrong = []string{"a", "b", "c", "d", "e", "f"}
	var out bytes.Buffer
	if err := r.conclude().WriteText(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`median and range of 3 runs`, `15,000 +reactor +44\.0 +18% `, `goroutine! `, `thread! `,
		`goroutine, 1 of 3 runs: WRONG: a; b; c; d; and 2\smore\n`, `1 of 1 run: CRASHED: no more\s\\x1b\[2Jthreads\n`,
	} {
		if !regexp.MustCompile(want).Match(out.Bytes()) {
			t.Errorf("no %s in\n%s", want, &out)
		}
	}
}

func TestChartsAreWellFormedWhateverIsMissing(t *testing.T) {
	for name, spoil := range map[string]func(*row){
		"whole":       func(*row) {},
		"all crashed": func(r *row) { r.Runs = []run{{Crash: "killed"}} },
		"all zero":    func(r *row) { r.Runs = []run{newRun(summary{}, usage{}, load{}, 2)} },
		"one engine": func(r *row) {
			if r.Name != thread {
				r.Runs = nil
			}
		},
	} {
		r := madeUp(t, Options{})
		for _, g := range r.Groups {
			for _, row := range g.Rows {
				spoil(row)
			}
		}
		dir := t.TempDir()
		names, err := r.conclude().Save(dir)
		if err != nil || !slices.Equal(names, []string{"results.json", "results.csv", "results.html", "headline.svg", "cpu.svg", "memory.svg", "rate.svg"}) {
			t.Fatalf("%s: saved %q, %v", name, names, err)
		}
		for _, chart := range names[3:] {
			svg, err := os.ReadFile(filepath.Join(dir, chart))
			if err == nil {
				err = xml.Unmarshal(svg, new(struct{}))
			}
			if err != nil || !bytes.Contains(svg, []byte("loopback")) || regexp.MustCompile(`NaN|Inf|%!`).Match(svg) {
				t.Errorf("%s, %s: %v\n%s", name, chart, err, svg)
			}
		}
	}
}

func TestChartsShowRangesFaultsAndBothThemes(t *testing.T) {
	r := madeUp(t, Options{Sockets: []int{1000, 15_000}})
	r.Groups[1].row(thread).Runs = []run{{Crash: "killed"}}
	r.Groups[0].row(goroutine).Runs[0].Wrong = []string{"off"}
	for _, run := range r.Groups[1].row(reactor).Runs {
		run.Figures[peakSockets] = 9000
	}
	files := r.conclude().record.charts()
	const whisker, note, dark = `class="whisker"`, "a run crashed or was wrong", "prefers-color-scheme: dark"
	for i, want := range []map[string]int{
		{whisker: 6, note: 1, dark: 1, ">44.0 µs<": 1, ">88.0 µs *<": 1},
		{whisker: 5, note: 1, dark: 1, ">no result *<": 1, ">44.0 †<": 1, "† never held": 1, ">15,000 sockets<": 1},
	} {
		var svg bytes.Buffer
		if err := files[i].write(&svg); err != nil {
			t.Fatal(err)
		}
		for part, n := range want {
			if got := strings.Count(svg.String(), part); got != n {
				t.Errorf("%s has %s %d times, want %d", files[i].name, part, got, n)
			}
		}
	}
}
