package bench

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

type figures = map[Metric]float64

// change sets figures in every run of a row.
func change(r *row, to figures) {
	for _, run := range r.Runs {
		maps.Copy(run.Figures, to)
	}
}

// brief returns the sweep's text with its lines joined, and checks their width.
func brief(t *testing.T, r *record) string {
	t.Helper()
	var out strings.Builder
	if err := r.conclude().WriteText(&out); err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(out.String(), "\n") {
		if utf8.RuneCountInString(line) > lineWidth {
			t.Errorf("too wide: %s", line)
		}
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in: %s", part, got)
		}
	}
}

func TestLimitFollowsTheEvidence(t *testing.T) {
	for _, c := range []struct {
		engine   string
		measured figures
		want     limit
		words    string
	}{
		{reactor, figures{contenderCPU: 0.95, simulatorCPU: 0.8}, byProcessor, "one loop used 95% of a core"},
		{reactor, figures{contenderCPU: 0.75, simulatorCPU: 0.9}, bySimulator, "using 90% of its one core"},
		{goroutine, figures{contenderCPU: 3, simulatorCPU: 0.9, machineCPU: 0.1}, bySimulator, "using 90%"},
		{goroutine, figures{contenderCPU: 1.4, simulatorCPU: 0.4, machineCPU: 0.9}, byProcessor, "90% busy, with 1.4 for it and 0.4"},
		{reactor, figures{contenderCPU: 0.4, machineCPU: 1, foreignCPU: 0.7}, byProcessor, "other programs took 70%"},
		{reactor, figures{overflows: 40}, bySimulator, "40 connects found its queue full"},
		{thread, figures{contenderCPU: 0.9, machineCPU: 0.6, peakThreads: 4000}, byThreads, "4,000 threads are the likely cause"},
		{goroutine, figures{contenderCPU: 0.9, machineCPU: 0.6}, byUnknown, "only 60% busy"},
	} {
		r := madeUp(t, Options{Preset: sweep, Sockets: []int{100, 5000}})
		row := r.Groups[1].row(c.engine)
		change(row, c.measured)
		change(row, figures{crawlSeconds: 2.1})
		wantAll(t, brief(t, r), c.engine+" keeps up with 100 sockets, but not with 5,000.", c.words)
		if row.Limit != c.want {
			t.Errorf("%s with %v: got %s, want %s", c.engine, c.measured, row.Limit, c.want)
		}
	}
}

func TestCauseOfANearMissComesFromTheNextStep(t *testing.T) {
	r := madeUp(t, Options{Preset: sweep, Sockets: []int{100, 3000, 9000}})
	change(r.Groups[1].row(goroutine), figures{crawlSeconds: 2.1, machineCPU: 0.6})
	change(r.Groups[2].row(goroutine), figures{crawlSeconds: 5, machineCPU: 0.9})
	wantAll(t, brief(t, r), "but not with 3,000. The cause shows at 9,000. The processor stops it")
}

func TestLimitFollowsWhatTheCrawlSays(t *testing.T) {
	for want, said := range map[limit]run{
		byThreads: {Crash: "exit status 1: 5000 sockets need as many threads, and ulimit -u allows 900"},
		byCrash:   {Crash: "signal: killed"},
		byPorts:   {Shortage: true, Figures: figures{crawlSeconds: 9, machineCPU: 1}},
	} {
		r := madeUp(t, Options{Preset: sweep, Sockets: []int{5000}})
		row := r.Groups[0].row(thread)
		row.Runs[0], row.Runs[1] = said, said
		wantAll(t, brief(t, r), "thread does not keep up even with 5,000 sockets.", said.Crash)
		if row.Limit != want {
			t.Errorf("got %s, want %s", row.Limit, want)
		}
	}
}

func TestEngineThatKeepsUpIsToldWhatEndedTheSweep(t *testing.T) {
	for want, options := range map[string]Options{
		"Each of reactor, goroutine and thread keeps up with 20,000 sockets. The descriptor limit stops it": {},
		"Each of reactor, goroutine and thread keeps up with 900 sockets, the most that were tried":         {Sockets: []int{10, 900}},
		"Each of reactor, goroutine and thread keeps up with 50 sockets, one for each node":                 {Nodes: 50},
	} {
		options.Preset = sweep
		r := madeUp(t, options)
		change(r.Groups[0].row(reactor), figures{crawlSeconds: 9}) // a slow spell is no limit
		wantAll(t, brief(t, r), want)
	}
}

func TestCostsAreComparedAndOverlapsAreTies(t *testing.T) {
	r := madeUp(t, Options{Preset: sweep, Sockets: []int{100, 5000, 10_000}})
	change(r.Groups[2].row(thread), figures{peakSockets: 4000, CPUPerNode: 50})
	wantAll(t, brief(t, r),
		"when given 5,000 sockets: reactor 44.0 µs (39.6-55.0); goroutine 88.0 µs (79.2-110), 2.00x; thread 66.0 µs (59.4-82.5), 1.50x, a tie with goroutine.",
		"when given 10,000 sockets: reactor 44.0 µs (39.6-55.0); goroutine 88.0 µs (79.2-110), 2.00x; thread 50.0 µs, a tie with reactor.",
		"reactor 0.50 kB (0.45-0.62); goroutine 20.0 kB (18.0-25.0), 40.00x; thread 16.0 kB (14.4-20.0), 32.00x, a tie with goroutine.",
		"Context switches for a node when given 5,000 sockets: reactor 1.0 (0.90-1.2);", " 510 18% 1,200 18% ", "To keep up is to reach 75%",
		"10,000 thread *4,000 ", "* never reached its socket count")
}

func TestDoubtfulFiguresSaySo(t *testing.T) {
	r := madeUp(t, Options{Preset: sweep, Sockets: []int{100, 1000}})
	r.Repeats = 1
	wantAll(t, brief(t, r), "process's memory for a socket is not known", "One run cannot tell")
}

func TestSweepThatWasStoppedAnywhereStillAnswers(t *testing.T) {
	for done := range 7 {
		r := madeUp(t, Options{Preset: sweep, Sockets: []int{100, 5000}})
		for i, row := range append(r.Groups[0].Rows, r.Groups[1].Rows...) {
			if i >= done {
				row.Runs = nil
			}
		}
		got := brief(t, r)
		fates := strings.Join(scalings(r.named(sweep)), " ")
		unnamed := slices.ContainsFunc(contenders(r.Groups), func(name string) bool { return strings.Count(fates, name) != 1 })
		if unnamed || strings.Contains(got, "keeps up with") != (done > 0) || strings.Contains(got, "NaN") {
			t.Errorf("after %d rows: %s", done, got)
		}
		if _, err := (&Results{r}).Save(t.TempDir()); err != nil {
			t.Error(err)
		}
	}
}

const (
	procStat    = "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 1 1 1 1 1 1 1 1 0 0\ncpu1 10 1 20 50 5 2 3 4 7 0\nintr 1 2\n"
	procNetstat = "TcpExt: Other ListenOverflows ListenDrops\nTcpExt: 1 42 43\nIpExt: A B\nIpExt: 1 2\n"
)

func TestLoadCountsOnlyTheCoresThatWeMayUse(t *testing.T) {
	var cores unix.CPUSet
	cores.Set(1)
	busy, idle := coreTimes(procStat, &cores)
	if n := listenOverflows(procNetstat); busy != 400*time.Millisecond || idle != 550*time.Millisecond || n != 42 {
		t.Errorf("got %v busy, %v idle and %d overflows", busy, idle, n)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(procStat)
	f.Add(procNetstat)
	f.Fuzz(func(t *testing.T, file string) {
		if busy, idle := coreTimes(file, new(unix.CPUSet)); busy != 0 || idle != 0 {
			t.Error("counted a core that we may not use")
		}
		if listenOverflows(file) != 0 && !strings.Contains(file, "ListenOverflows") {
			t.Error("found overflows where none are named")
		}
	})
}
