package bootstrap

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"time"

	"github.com/netcrawl/netcrawl/gnutella"
)

// A datagram may be lost, so each address is asked twice.
const (
	udpTries = 2
	udpWait  = 2 * time.Second
)

// askUDPCache asks a UDP host cache's addresses in turn, until one answers.
func (f Finder) askUDPCache(ctx context.Context, ips []netip.Addr, port uint16) (hosts []netip.AddrPort, err error) {
	for range udpTries {
		for _, ip := range ips {
			hosts, err = f.askOnce(ctx, netip.AddrPortFrom(ip, port))
			if err == nil {
				return hosts, nil
			}
		}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) || ctx.Err() != nil {
		return nil, errors.New("the cache did not answer; try another")
	}
	return nil, err
}

func (f Finder) askOnce(ctx context.Context, addr netip.AddrPort) ([]netip.AddrPort, error) {
	ctx, cancel := context.WithTimeout(ctx, udpWait)
	defer cancel()
	conn, err := f.Network.Dialer(f.Policy)(ctx, "udp", addr.String())
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()

	query := gnutella.NewHostCacheQuery()
	if _, err := conn.Write(query.Request()); err != nil {
		return nil, err
	}
	datagram := make([]byte, 64<<10)
	for {
		n, err := conn.Read(datagram)
		if err != nil {
			return nil, err
		}
		if hosts, ok := query.Hosts(datagram[:n]); ok {
			return hosts, nil
		}
	}
}
