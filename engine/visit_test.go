package engine

import (
	"net/netip"
	"reflect"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/node"
)

func TestSocketThatReachedItselfIsARefusalAndAnEchoIsNot(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	bound := func() (int, unix.Sockaddr) {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		must(err)
		t.Cleanup(func() { unix.Close(fd) })
		must(unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
		addr, err := unix.Getsockname(fd)
		must(err)
		return fd, addr
	}
	listener, other := bound()
	must(unix.Listen(listener, 1))
	for _, want := range []node.Outcome{node.Refused, node.Malformed} {
		fd, peer := bound()
		if want == node.Malformed {
			peer = other
		}
		must(unix.Connect(fd, peer))
		plan := Plan{Crawler: gnutella.NewCrawler("test/1", false), Timeout: time.Minute}
		v := plan.Visit(netip.MustParseAddrPort("127.0.0.1:1"), nil, time.Now())
		if !v.Received(v.Request(), new(gnutella.Scratch), func(f func(int)) { f(fd) }) || v.Result().Outcome != want {
			t.Errorf("got %v, want %v", v.Result().Outcome, want)
		}
	}
}

func TestParkingLosesNothing(t *testing.T) {
	plan := Plan{Crawler: gnutella.NewCrawler("test/1", false), Timeout: time.Minute}
	began := time.Now()
	v := plan.Visit(netip.MustParseAddrPort("127.0.0.1:1"), nil, began)
	v.Advance(began)
	v.Dial(began.Add(time.Second))
	v.Excuse(2 * time.Second)

	parked, ok := v.Park()
	var again Visit
	plan.Unpark(&again, parked)
	if !ok || !reflect.DeepEqual(again, v) {
		t.Errorf("parked %+v (%v), and got %+v", v, ok, again)
	}
	v.Receive([]byte("GNUT"), new(gnutella.Scratch))
	if _, ok := v.Park(); ok {
		t.Error("a visit was parked with part of a reply")
	}
}
