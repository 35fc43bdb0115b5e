package faults

import (
	"encoding/json"
	"syscall"
	"testing"
	"time"
)

type event struct {
	Event, Cause string
	Seconds      float64
}

// monitor runs one until react is done or its time is up, and counts its events by kind.
func (l *lab) monitor(react func(e event, rounds int) (done bool), args ...string) map[string]int {
	cmd := l.command("$crawler", append([]string{"monitor", "--db", "m.db", "--format", "jsonl", "--timeout", "3s", l.bootstrap}, args...)...)
	cmd.Stderr = l.t.Output()
	counts := map[string]int{}
	for out := l.start(cmd); out.Scan(); {
		var e event
		if err := json.Unmarshal(out.Bytes(), &e); err != nil {
			l.t.Fatal(err)
		}
		counts[e.Event]++
		if react(e, counts["round"]) {
			_ = cmd.Process.Signal(syscall.SIGINT)
		}
	}
	return counts
}

func TestNoNodeLeavesAMonitorBehindABusyRouter(t *testing.T) {
	l := newLab(t, "--profile", "instant", "--nodes", "200")
	counts := l.monitor(func(e event, rounds int) (done bool) {
		if e.Event == "round" && rounds == 1 {
			l.shell(drop + "'ct state new limit rate over 10/second drop'")
		}
		return false
	}, "--every", "20s", "--probe", "5s", "--time", "50s")
	if counts["up"] != 200 || counts["down"] != 0 {
		t.Errorf("the events were %v", counts)
	}
}

func TestAMonitorTakesAnOutageForAGap(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ cut, mend string }{
		"link down":        {linkDown, linkUp},
		"address removed":  {removeAddress, addAddress},
		"router drops":     {drop + "drop", clean},
		"firewall rejects": {reject, accept},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, "--profile", "instant", "--nodes", "300", "--udp-loss", "0.1")
			blind := 0.0
			counts := l.monitor(func(e event, rounds int) (done bool) {
				switch {
				case e.Event == "round" && rounds == 1:
					l.shell(c.cut)
					time.Sleep(6 * time.Second)
					l.shell(c.mend)
				case e.Cause == "network":
					blind += e.Seconds
				case e.Event == "round" && blind > 0 && rounds > 3:
					return true
				}
				return false
			}, "--every", "3s", "--probe", "1s", "--time", "1m")
			if counts["up"] != 300 || counts["down"] != 0 || blind < 5 {
				t.Errorf("the events were %v, with gaps of %.1f s", counts, blind)
			}
		})
	}
}
