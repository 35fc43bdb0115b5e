package guard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/netcrawl/netcrawl/frontier"
)

func TestDialerTriesOnlyAllowedAddressesInTurn(t *testing.T) {
	const live, refusing, silent, unroutable = "127.0.0.1:80", "127.0.0.2:80", "127.0.0.3:80", "[::1]:80"
	policy := frontier.NewPolicy()
	policy.Allow(frontier.Range{Kind: frontier.Loopback})
	for _, test := range []struct {
		name, address, resolved, dialled string
		err                              error
	}{
		{"an IP", live, "", live, nil},
		{"a mapped IP", "[::ffff:127.0.0.1]:80", "", live, nil},
		{"an excluded IP", "10.0.0.1:80", "", "", ErrExcluded},
		{"an excluded name", "a.test:80", "10.0.0.1 ::ffff:192.0.2.1", "", ErrExcluded},
		{"a partly excluded name", "a.test:80", "10.0.0.1 ::ffff:127.0.0.1 127.0.0.2", live, nil},
		{"a refusal first", "a.test:80", "127.0.0.2 127.0.0.1", refusing + " " + live, nil},
		{"silence first", "a.test:80", "127.0.0.3 127.0.0.1", silent + " " + live, nil},
		{"a refusal alone", "a.test:80", "127.0.0.2 10.0.0.1", refusing, syscall.ECONNREFUSED},
		{"no IPv6 here, last", "a.test:80", "127.0.0.2 ::1", refusing + " " + unroutable, syscall.ECONNREFUSED},
		{"no IPv6 here, first", "a.test:80", "::1 127.0.0.2", unroutable + " " + refusing, syscall.ECONNREFUSED},
		{"an unknown name", "a.test:80", "", "", syscall.ENOENT},
	} {
		synctest.Test(t, func(t *testing.T) {
			var dialled []string
			network := Network{
				Lookup: func(context.Context, string, string) (ips []netip.Addr, err error) {
					if test.resolved == "" {
						return nil, syscall.ENOENT
					}
					for word := range strings.FieldsSeq(test.resolved) {
						ips = append(ips, netip.MustParseAddr(word))
					}
					return ips, nil
				},
				Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
					dialled = append(dialled, address)
					switch address {
					case refusing:
						return nil, syscall.ECONNREFUSED
					case unroutable:
						return nil, syscall.ENETUNREACH
					case silent:
						<-ctx.Done()
					}
					return nil, ctx.Err()
				},
			}
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			_, err := network.Dialer(policy)(ctx, "tcp", test.address)
			if got := strings.Join(dialled, " "); got != test.dialled || !errors.Is(err, test.err) {
				t.Errorf("%s: dialled %q with error %v, want %q and %v", test.name, got, err, test.dialled, test.err)
			}
		})
	}
}

// countedConn counts itself out when it is closed.
type countedConn struct {
	net.Conn
	to   string
	open *atomic.Int32
}

func (c countedConn) Close() error {
	c.open.Add(-1)
	return nil
}

func TestABrokenFamilyCostsOnlyItsHeadStart(t *testing.T) {
	const v4, v6, denied = "10.0.0.%d", "fd00::%d", "192.0.2.1"
	policy := frontier.NewPolicy()
	policy.Allow(frontier.Range{Kind: frontier.Private})
	for _, test := range []struct {
		name, first, second string
		connectsLate        bool // just as it is cancelled
	}{
		{"IPv6 is silent", v6, v4, false},
		{"IPv4 is silent", v4, v6, false},
		{"both connect", v6, v4, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var ips []netip.Addr
			for i := range 4 {
				ips = append(ips, netip.MustParseAddr(fmt.Sprintf(test.first, i+1)))
			}
			live := netip.MustParseAddr(fmt.Sprintf(test.second, 1))
			var open atomic.Int32
			network := Network{
				Lookup: func(context.Context, string, string) ([]netip.Addr, error) {
					return append(ips, netip.MustParseAddr(denied), live), nil
				},
				Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
					ip := netip.MustParseAddrPort(address).Addr()
					if !policy.Allows(ip) {
						t.Errorf("%s: dialled %s", test.name, ip)
					}
					if ip != live {
						if <-ctx.Done(); !test.connectsLate {
							return nil, ctx.Err()
						}
					}
					open.Add(1)
					return countedConn{to: ip.String(), open: &open}, nil
				},
			}
			began := time.Now()
			conn, err := network.Dialer(policy)(t.Context(), "tcp", "a.test:80")
			if err != nil || time.Since(began) != headStart || open.Load() != 1 {
				t.Fatalf("%s: error %v after %v, with %d connections open", test.name, err, time.Since(began), open.Load())
			}
			if to := conn.(countedConn).to; !test.connectsLate && to != live.String() {
				t.Errorf("%s: connected to %s", test.name, to)
			}
		})
	}
}
