package bench

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/internal/render/page"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

const (
	monitorNodes  = 100_000
	defaultEvery  = 10 * time.Minute
	monitorEvery  = 55 * time.Second // for monitorNodes
	monitorCrawls = 5
)

// MonitorResults is what it costs to watch a network. Its checks ran at their
// default interval, and its crawls more often, so that several fit in the time.
type MonitorResults struct {
	conditions
	Every   float64         `json:"every_seconds"`
	Periods []monitorPeriod `json:"periods"`

	Cores  float64 `json:"cores_at_default_intervals"` // worked out from the periods
	PeakMB float64 `json:"peak_memory_mb"`
	Growth float64 `json:"memory_growth"` // of the last period's peak over the second's, which is the first with a crawl to replace
	Gaps   int     `json:"gaps"`
	Late   int     `json:"late_crawls"` // that left no time to measure the checks alone, and have no period

	History *historyResults `json:"history"`

	nodes int
}

// monitorPeriod is one crawl, and the checks until the next.
type monitorPeriod struct {
	Answered     int     `json:"answered"`
	CrawlSeconds float64 `json:"crawl_seconds"`
	CrawlCPU     float64 `json:"crawl_cpu_seconds"` // beyond what the checks took meanwhile
	CheckCores   float64 `json:"check_cores"`
	PeakMB       float64 `json:"peak_memory_mb"`
	FileMB       float64 `json:"file_mb"` // at its end, without the write-ahead log
}

// monitorSample is the monitor at one moment.
type monitorSample struct {
	at           time.Time
	cpu          time.Duration
	memory, file int64
}

// monitorEvent is a line of the monitor's stream.
type monitorEvent struct {
	Event         string
	Time, Started time.Time
	Answered      int
}

// MeasureMonitor watches a simulated network with the netcrawl program at the given
// path. Of the options it takes only Nodes, the live ones, and Repeats, the crawls.
func MeasureMonitor(ctx context.Context, program string, options Options, log zerolog.Logger) (*MonitorResults, error) {
	runtime.LockOSThread() // as in Plan.Run
	defer runtime.UnlockOSThread()
	dir, err := os.MkdirTemp("", "netcrawl-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	nodes := min(cmp.Or(options.Nodes, monitorNodes), monitorNodes)
	r, err := measureWatch(ctx, program, dir, nodes, cmp.Or(options.Repeats, monitorCrawls), log)
	if err != nil {
		return nil, err
	}
	log.Info().Msgf("making a history of %s", text.Plural(nodes*historyAddresses*historyPeriods, "session"))
	r.History, err = measureHistory(ctx, program, dir, nodes*historyAddresses)
	return r, err
}

func measureWatch(ctx context.Context, program, dir string, nodes, crawls int, log zerolog.Logger) (*MonitorResults, error) {
	c := inspect(ctx, program, log)
	every := max(monitorEvery/monitorNodes*time.Duration(nodes), 2*time.Second)
	length := time.Duration(crawls) * every
	log.Info().Msgf("watching %s for %v; keep the machine otherwise idle", text.Plural(nodes, "live node"), length)
	network, err := startSimulator(ctx, program, Scenario{Profile: instant, Nodes: 2 * nodes, Simulator: []string{"--churn", "1h"}})
	if err != nil {
		return nil, err
	}
	defer network.stop()
	db := filepath.Join(dir, "monitor.db")
	p, err := start(ctx, program, dir, []string{
		"monitor", "--db", db, "--format", "jsonl", "--every", every.String(), "--timeout", (every / 10).String(), "--time", length.String(), network.bootstrap.String(),
	})
	if err != nil {
		return nil, err
	}
	before := readLoad(network.cpuTime())
	stop := sampleMonitor(p.Process.Pid, db)
	events, unreadable := readMonitorEvents(p.stdout)
	samples := stop()
	if err := cmp.Or(p.wait(), unreadable, network.check()); err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("the monitor: %w", err))
	}
	around := readLoad(network.cpuTime()).since(before)
	c.warnIfBusy(around.foreignShare(p.ProcessState.UserTime()+p.ProcessState.SystemTime()), "during the run")
	return newMonitorResults(c, nodes, every, events, samples)
}

// sampleMonitor samples a process until stop is called, or it has ended.
func sampleMonitor(pid int, db string) (stop func() []monitorSample) {
	var samples []monitorSample
	var sampling sync.WaitGroup
	done := make(chan struct{})
	sampling.Go(func() {
		for tick := time.Tick(samplePeriod); ; {
			s := monitorSample{at: time.Now(), cpu: cpuTimeOf(pid), memory: procBytes(readProc("/proc/"+strconv.Itoa(pid)+"/status"), "VmRSS")}
			if info, err := os.Stat(db); err == nil && s.memory > 0 {
				s.file = info.Size()
				samples = append(samples, s)
			}
			select {
			case <-tick:
			case <-done:
				return
			}
		}
	})
	return func() []monitorSample {
		close(done)
		sampling.Wait()
		return samples
	}
}

// readMonitorEvents returns the rounds and the gaps.
func readMonitorEvents(r io.Reader) (events []monitorEvent, err error) {
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		var e monitorEvent
		err = cmp.Or(err, json.Unmarshal(lines.Bytes(), &e))
		if e.Event == "round" || e.Event == "gap" {
			events = append(events, e)
		}
	}
	return events, cmp.Or(err, lines.Err())
}

func newMonitorResults(c conditions, nodes int, every time.Duration, events []monitorEvent, samples []monitorSample) (*MonitorResults, error) {
	r := &MonitorResults{conditions: c, Every: every.Seconds(), nodes: nodes}
	between := func(from, to time.Time) []monitorSample {
		return slices.DeleteFunc(slices.Clone(samples), func(s monitorSample) bool { return s.at.Before(from) || s.at.After(to) })
	}
	for _, e := range events {
		if e.Event == "gap" {
			r.Gaps++
			continue
		}
		settled := e.Time.Add(every / 10) // the file drops the crawl before
		whole, quiet := between(e.Started, e.Started.Add(every)), between(settled, e.Started.Add(every))
		if len(quiet) < 2 {
			r.Late++
			continue
		}
		first, last := whole[0], whole[len(whole)-1]
		period := monitorPeriod{Answered: e.Answered, CrawlSeconds: e.Time.Sub(e.Started).Seconds(), FileMB: float64(last.file) / 1e6}
		period.CheckCores = text.Ratio(last.cpu-quiet[0].cpu, last.at.Sub(quiet[0].at))
		period.CrawlCPU = max((last.cpu-first.cpu).Seconds()-period.CheckCores*last.at.Sub(first.at).Seconds(), 0)
		for _, s := range whole {
			period.PeakMB = max(period.PeakMB, float64(s.memory)/1e6)
		}
		r.Periods = append(r.Periods, period)
	}
	if len(r.Periods) == 0 {
		return nil, errors.New("no crawl ended in time to measure the checks after it; the machine is too busy, or --nodes too many for it")
	}
	for _, period := range r.Periods {
		r.Cores += (period.CheckCores + period.CrawlCPU/defaultEvery.Seconds()) / float64(len(r.Periods))
	}
	for _, s := range samples {
		r.PeakMB = max(r.PeakMB, float64(s.memory)/1e6)
	}
	r.Growth = r.Periods[len(r.Periods)-1].PeakMB / r.Periods[min(1, len(r.Periods)-1)].PeakMB
	return r, nil
}

// WriteJSON writes the results as one object.
func (r *MonitorResults) WriteJSON(w io.Writer) error { return json.NewEncoder(w).Encode(r) }

// WriteText writes a row for each period, and what follows from them.
func (r *MonitorResults) WriteText(w io.Writer) error {
	table := page.Table{Headings: []string{">crawl", ">answered", ">took s", ">its CPU s", ">checks, cores", ">peak MB", ">file MB"}}
	for i, p := range r.Periods {
		table.Rows = append(table.Rows, []string{
			strconv.Itoa(i + 1), text.Count(p.Answered), text.Number(p.CrawlSeconds), text.Number(p.CrawlCPU),
			text.Number(p.CheckCores), text.Number(p.PeakMB), text.Number(p.FileMB),
		})
	}
	report := page.Page{
		Warning: r.Warning, Title: "The monitor, on loopback", TextWidth: lineWidth,
		Subtitle: fmt.Sprintf("About %s simulated nodes up, with a median session of an hour. "+
			"Checks ran at the default interval, and crawls every %v s. Measured with %s.", text.Count(r.nodes), r.Every, r.machine()),
		Sections: []page.Section{{Content: table}},
		Notes: []string{
			fmt.Sprintf("With a crawl every %v: %s of a core", defaultEvery, text.Number(r.Cores)),
			fmt.Sprintf("Peak memory: %s MB", text.Number(r.PeakMB)),
			fmt.Sprintf("The last period's peak over the second's: %.2f", r.Growth),
			fmt.Sprintf("Gaps: %d. Crawls that ended too late to measure: %d.", r.Gaps, r.Late),
		},
	}
	if h := r.History; h != nil {
		report.Notes = append(report.Notes,
			fmt.Sprintf("On 90 days and %s, in %s MB: a start takes %.2f s, the page %.2f s, and a stop %.2f s.",
				text.Plural(h.Sessions, "session"), text.Number(h.FileMB), h.Start, h.Page, h.Stop),
			fmt.Sprintf("Making that file's running totals, once, took %.1f s.", h.Totals))
	}
	return report.WriteText(w)
}
