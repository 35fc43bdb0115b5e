package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/cli/internal/web"
	"github.com/netcrawl/netcrawl/cluster"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/internal/version"
	"github.com/netcrawl/netcrawl/internal/workqueue"
)

type workerCommand struct {
	Name string `placeholder:"NAME" help:"What results call this worker (default: the host's name and the process ID)."`

	Limits hostFlags           `embed:"" group:"Limits:"`
	Web    web.ReaderFlags     `embed:""`
	Policy command.PolicyFlags `embed:"" group:"Limits:"`
	Sender command.SenderFlags `embed:"" group:"Sender:"`
	NATS   command.NATSFlags   `embed:"" group:"Cluster:"`
}

func (*workerCommand) Help() string {
	return `It serves every crawl and web map on the server, until Ctrl-C. It dials only public addresses, whatever it is sent, unless --allow adds others. (The worker for web serve, which needs no NATS, is web work.)

A cluster is three commands:

    nats-server -js -a 127.0.0.1
    netcrawl worker --nats nats://127.0.0.1:4222
    netcrawl crawl --nats nats://127.0.0.1:4222 example.org:6346`
}

func (c *workerCommand) Run(ctx context.Context, e *command.Env) error {
	if c.NATS.URL == "" {
		return misuse.Errorf("a worker needs a server; write it as: netcrawl worker --nats nats://127.0.0.1:4222")
	}
	hostname, _ := os.Hostname()
	name := cmp.Or(c.Name, fmt.Sprintf("%.50s-%d", hostname, os.Getpid()))
	if err := workqueue.CheckName(name); err != nil {
		return misuse.Errorf("--name: %w", err)
	}
	policy, policyErr := c.Policy.Parse(e.Log)
	sockets, socketsErr := c.Limits.budget(e.Log)
	if err := cmp.Or(policyErr, socketsErr, c.Web.Check(), c.Sender.Apply(e)); err != nil {
		return err
	}
	policy.Allow(frontier.Range{Kind: frontier.Public})
	conn, err := c.NATS.Connect(ctx, e.Log)
	if err != nil {
		return err
	}
	defer conn.Close()

	rate := engine.NewRate(engine.Politeness(limitOf(c.Limits.Rate), crawl.DefaultRate))
	dial := e.Network.Dial
	e.Network.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		addr, _ := netip.ParseAddrPort(address) // only a proxy is dialled by name
		if err := rate.Await(ctx, addr.Addr()); err != nil {
			return nil, err
		}
		return dial(ctx, network, address)
	}
	crawls := &cluster.Worker{
		Name: name, Agent: version.Agent(), Contact: c.Sender.Contact, Source: c.Sender.Source,
		Sockets: sockets, Rate: rate, Policy: policy, Log: e.Log,
	}
	c.Web.Jobs = min(c.Web.Jobs, sockets)
	webMaps := web.NewWorker(e, policy, c.Web, c.Sender.Contact)
	e.Log.Info().Msgf("worker %q is waiting for crawls, with %s", name, text.Plural(sockets, "socket"))
	describe := func() string {
		return fmt.Sprintf("%s visited  %s open  %s read",
			text.Plural(int(crawls.Visits.Load()), "node"), text.Count(crawls.Busy.Load()), text.Plural(int(webMaps.Domains.Load()), "domain"))
	}
	stop := e.Watch(describe)
	conn.Work(ctx, name, crawls, webMaps)
	stop()
	e.Log.Info().Msg(describe())
	return nil
}
