package engine

import (
	"net/netip"
	"syscall"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/node"
)

// list is a source of a few nodes.
type list struct {
	waiting  []netip.AddrPort
	out      int
	outcomes map[netip.AddrPort]node.Outcome
}

func (l *list) Next(time.Time) (addr netip.AddrPort, _ Wait) {
	if len(l.waiting) > 0 {
		addr, l.waiting = l.waiting[0], l.waiting[1:]
		l.out++
	}
	return addr, Wait{}
}

func (l *list) Finish(_ time.Time, r *node.Result) {
	l.out--
	l.outcomes[r.Addr] = r.Outcome
}

func (*list) Greeted(time.Time, *node.Result) bool { return true }
func (l *list) Counts() (waiting, out int)         { return len(l.waiting), l.out }
func (l *list) Drained() bool                      { return len(l.waiting)+l.out == 0 }

func TestMissingFamilyIsLocalLimitAndSlowsNothing(t *testing.T) {
	var own []netip.Addr
	for _, ip := range []string{"::1", "fe80::1", "fd00::1", "10.0.0.1"} {
		own = append(own, netip.MustParseAddr(ip))
	}
	six, four := netip.MustParseAddrPort("[2001:db8::1]:1"), netip.MustParseAddrPort("203.0.113.1:1")
	for _, errno := range []syscall.Errno{syscall.EAFNOSUPPORT, syscall.EADDRNOTAVAIL, syscall.ENETUNREACH} {
		source, now := &list{waiting: []netip.AddrPort{six, four}, outcomes: map[netip.AddrPort]node.Outcome{}}, time.Now()
		q := New(source, Config{Rate: NewRate(frontier.Limit{}), Own: own}, now)
		for addr, _ := q.Next(now); addr.IsValid(); addr, _ = q.Next(now) {
			err := map[netip.AddrPort]syscall.Errno{six: errno, four: syscall.ENETUNREACH}[addr]
			q.Finish(now, &node.Result{Addr: addr, Outcome: node.Classify(err, false), Err: err})
		}
		if source.outcomes[six] != node.LocalLimit || source.outcomes[four] != node.NetworkUnreachable {
			t.Errorf("%v: got %v", errno, source.outcomes)
		}
	}
}
