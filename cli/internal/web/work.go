package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/mtiwp"
)

type workCommand struct {
	Addr string `arg:"" help:"Where web serve listens, as host:port."`

	Patience time.Duration       `default:"1m" placeholder:"D" help:"Give up after this long without a coordinator; 0 for never (default: ${default})."`
	Reader   ReaderFlags         `embed:""`
	Policy   command.PolicyFlags `embed:"" group:"Limits:"`
	Sender   command.SenderFlags `embed:"" group:"Sender:"`
	TLS      mutualTLSFlags      `embed:"" group:"Security:"`
}

func (*workCommand) Help() string {
	return `It works for one "netcrawl web serve", over MTIWP. For a map made with --nats, run "netcrawl worker" instead.

A worker dials only public addresses, whatever the coordinator asks, unless --allow adds others, and none that the map denies. It ends when the map does.

Example:

    netcrawl web work --tls-cert worker.pem --tls-key worker.key --tls-ca ca.pem map.example.org:7420`
}

func (c *workCommand) Run(ctx context.Context, e *command.Env) error {
	policy, err := c.Policy.Parse(e.Log)
	security, securityErr := c.TLS.config(c.Addr)
	dial := e.Network.Dial // --source is for sites, not for the coordinator
	if err := cmp.Or(err, securityErr, c.Reader.checkAtMost(mtiwp.MaxJobs), c.Sender.Apply(e)); err != nil {
		return err
	}
	policy.Allow(frontier.Range{Kind: frontier.Public})
	indexer := webmap.NewIndexer(c.Reader.config(e, policy, outagePatience))
	defer func() { indexer.Close() }()

	var domains, pages atomic.Int64
	describe := func() string {
		return fmt.Sprintf("read %s and %s", text.Plural(int(domains.Load()), "domain"), text.Plural(int(pages.Load()), "page"))
	}
	stop := e.Watch(describe)
	err = mtiwp.Work(ctx, mtiwp.WorkerConfig{
		Jobs: c.Reader.Jobs, Patience: c.Patience, Notify: workerLogger(e),
		Dial: func(ctx context.Context) (net.Conn, error) {
			if security != nil {
				return (&tls.Dialer{Config: security}).DialContext(ctx, "tcp", c.Addr)
			}
			return dial(ctx, "tcp", c.Addr)
		},
		Obey: func(denied []frontier.Range) {
			indexer.Close()
			indexer = webmap.NewIndexer(c.Reader.config(e, policy.Denying(denied), outagePatience))
		},
		Index: func(ctx context.Context, job webmap.Job) (webmap.Summary, error) {
			summary, err := indexer.Index(ctx, job)
			if err == nil {
				domains.Add(1)
				pages.Add(int64(summary.Pages))
			}
			return summary, err
		},
	})
	stop()
	e.Log.Info().Msg(describe())
	return err
}
