package blocking

import (
	"context"
	"errors"
	"net/netip"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine/enginetest"
	"github.com/netcrawl/netcrawl/node"
)

func TestEveryKindOfExchange(t *testing.T) {
	for _, model := range []Model{Goroutine, Thread} {
		t.Run(model.Traits().Name, func(t *testing.T) {
			enginetest.Check(t, func(ctx context.Context, protocol node.Protocol, addr netip.AddrPort) (result node.Result) {
				_, err := crawl.Run(ctx, crawl.Config{
					Seeds: []crawl.Seed{{addr}}, Protocol: protocol, Engine: model, Sockets: 1, Timeout: time.Minute,
					Observers: []crawl.Observer{crawl.OnResult(func(r *node.Result) { result = *r })},
				})
				if err != nil && !errors.Is(err, crawl.ErrNoneCrawled) {
					t.Error(err)
				}
				return result
			})
		})
	}
}
