package bench

import (
	"math"
	"strings"
	"testing"
	"time"
)

func TestAMonitorsTimeIsSplitBetweenCrawlsAndChecks(t *testing.T) {
	// Checks take 2% of a core, and each minute begins with a crawl of 10 s that takes 60% more.
	var samples []monitorSample
	var events []monitorEvent
	var cpu time.Duration
	start := time.Unix(0, 0)
	for second := range 300 {
		now := start.Add(time.Duration(second) * time.Second)
		samples = append(samples, monitorSample{at: now, cpu: cpu, memory: int64(100e6 + second*1e6)})
		cpu += 20 * time.Millisecond
		if second%60 < 10 {
			cpu += 600 * time.Millisecond
		}
		if second%60 == 0 {
			events = append(events, monitorEvent{Event: "round", Started: now, Time: now.Add(10 * time.Second)})
		}
	}
	r, err := newMonitorResults(conditions{Warning: "Busy."}, monitorNodes, time.Minute, events, samples)
	if err != nil || math.Abs(r.Cores-(0.02+6.0/600)) > 1e-6 {
		t.Fatalf("%+v, %v", r, err)
	}
	var out strings.Builder
	_ = r.WriteText(&out)
	for _, want := range []string{"0.030 of a core", "399 MB", "1.81", "Busy.\n\nThe monitor"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}
