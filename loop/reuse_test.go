package loop

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/internal/rawsock"
)

// serveAll echoes each request's line, then ends as the line's first word says.
func serveAll(t *testing.T, host string, from netip.Addr) netip.AddrPort {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(host)})
	if err != nil {
		t.Skipf("this host cannot listen on %s: %v", host, err)
	}
	var server sync.WaitGroup
	server.Go(func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			server.Go(func() { answer(t, conn, from) })
		}
	})
	t.Cleanup(func() { listener.Close(); server.Wait() })
	return netip.MustParseAddrPort(listener.Addr().String())
}

func answer(t *testing.T, conn *net.TCPConn, from netip.Addr) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(20 * time.Second))
	var ending, id string
	if _, err := fmt.Fscanln(conn, &ending, &id); err != nil {
		return
	}
	if seen := netip.MustParseAddrPort(conn.RemoteAddr().String()); seen.Addr() != from {
		t.Errorf("a call came from %v, not from %v", seen, from)
	}
	if size := segmentSize(conn); size > rawsock.SafeSegment {
		t.Errorf("call %s allows segments of %d bytes", id, size)
	}
	fmt.Fprintln(conn, ending, id)
	switch ending {
	case "babbles":
		_, _ = io.WriteString(conn, strings.Repeat("left over ", 1000))
	case "resets":
		_ = conn.SetLinger(0)
	case "waits":
		if _, err := io.Copy(io.Discard, conn); err != nil {
			t.Errorf("a peer that waited got %v", err)
		}
	}
}

func segmentSize(conn *net.TCPConn) (size int) {
	raw, _ := conn.SyscallConn()
	_ = raw.Control(func(fd uintptr) { size, _ = unix.GetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_MAXSEG) })
	return size
}

func TestNothingOfAnEarlierPeerReachesTheNext(t *testing.T) {
	const slots, dials = 5, 2000
	from := netip.MustParseAddr("127.0.0.77")
	peers := []netip.AddrPort{serveAll(t, "127.0.0.1", from), serveAll(t, "::1", netip.IPv6Loopback())}
	refusing := []netip.AddrPort{netip.MustParseAddrPort("127.0.0.1:1"), netip.MustParseAddrPort("[::1]:1")}
	dice := rand.New(rand.NewPCG(1, 2))
	l := newLoop(t, slots)
	l.SendFrom(from)
	var (
		requests           [slots]string
		dialled, ended     int
		reused, overBudget int
	)
	end := func(slot Slot) {
		l.Release(slot)
		if ended++; ended == dials {
			l.Stop()
		}
	}
	turn := func() {
		for ; l.Free() > 0 && dialled < dials; dialled++ {
			slot, family := l.Acquire(), dice.IntN(8)/7
			ending := []string{"closes", "babbles", "resets", "waits", "refuses"}[dice.IntN(5)]
			requests[slot] = fmt.Sprintln(ending, dialled)
			addr := peers[family]
			if ending == "refuses" {
				addr = refusing[family]
			}
			reused += min(l.spare[anyIPv4+class(family)].length, 1)
			if err := l.Dial(slot, TCP, addr, []byte(requests[slot])); err != nil {
				t.Fatal(err)
			}
			overBudget = max(overBudget, l.open-slots)
		}
	}
	run(t, l, &script{
		start: turn,
		turn:  turn,
		received: func(slot Slot, p []byte) {
			request := requests[slot]
			if !strings.HasPrefix(string(p), request) {
				t.Errorf("%q was answered by %.40q", request, p)
			}
			leavings := []func(Slot){l.AwaitClose, l.Shutdown, l.abort}
			if strings.HasPrefix(request, "waits") {
				leavings = leavings[:2]
			}
			leavings[dice.IntN(len(leavings))](slot)
			end(slot)
		},
		failed: func(slot Slot, err error) {
			if !strings.HasPrefix(requests[slot], "refuses") || !errors.Is(err, unix.ECONNREFUSED) {
				t.Errorf("%q failed with %v", requests[slot], err)
			}
			end(slot)
		},
	})
	if reused < dials/10 || overBudget > 0 {
		t.Errorf("%d of %d dials reused a socket, and the budget was exceeded by %d", reused, dials, overBudget)
	}
}

func TestIdleLoopGivesItsDescriptorsBack(t *testing.T) {
	waits := serveAll(t, "127.0.0.1", netip.MustParseAddr("127.0.0.1"))
	l := newLoop(t, 100)
	left := 0
	run(t, l, &script{
		start: func() {
			dial(t, l, waits, []byte("waits 1\n"))
			dial(t, l, waits, []byte("closes 2\n"))
		},
		received: func(slot Slot, _ []byte) { l.AwaitClose(slot); l.Release(slot); left++ },
		turn: func() {
			if left == 2 && l.open == 0 {
				l.Stop()
			}
			l.WakeAt(time.Now().Add(50 * time.Millisecond))
		},
	})
	if l.Free() != 100 {
		t.Errorf("%d slots are free", l.Free())
	}
}
