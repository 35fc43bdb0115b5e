package engine

import (
	"net/netip"
	"syscall"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

func TestMissingFamilyIsLocalLimitAndSlowsNothing(t *testing.T) {
	var own []netip.Addr
	for _, ip := range []string{"::1", "fe80::1", "fd00::1", "10.0.0.1"} {
		own = append(own, netip.MustParseAddr(ip))
	}
	six, four := netip.MustParseAddrPort("[2001:db8::1]:1"), netip.MustParseAddrPort("203.0.113.1:1")
	for _, errno := range []syscall.Errno{syscall.EAFNOSUPPORT, syscall.EADDRNOTAVAIL, syscall.ENETUNREACH} {
		queue := newList(six, four)
		p, now := newPacer(queue, nil), time.Now()
		p.own = own
		for range 2 {
			job, _ := p.Next(now)
			err := map[netip.AddrPort]syscall.Errno{six: errno, four: syscall.ENETUNREACH}[job.Addr]
			p.Finish(now, job, &node.Result{Addr: job.Addr, Outcome: node.Classify(err, false), Err: err})
		}
		p.Next(now.Add(time.Second))
		p.Next(now.Add(2 * time.Second))
		if queue.results[six].Outcome != node.LocalLimit || queue.results[four].Outcome != node.NetworkUnreachable {
			t.Errorf("%v: got %v", errno, queue.results)
		}
	}
}
