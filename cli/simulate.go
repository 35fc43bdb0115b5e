package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/netcrawl/netcrawl/bench/sim"
	"github.com/netcrawl/netcrawl/cli/internal/census"
	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/cli/internal/web"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/outfile"
	"github.com/netcrawl/netcrawl/report"
)

// truthFile tells a truth from a real crawl's JSON: its nodes are on loopback, and its summary took no time, or is of churn.
const truthFile outfile.Kind = `\{"nodes": ?\[\n\{"addr":"127\.|\{"summary": \{[^{]*"seconds": 0,|\{"summary":\{"started":"[^"]*","until"`

type simulateCommand struct {
	Gnutella simulateGnutellaCommand `cmd:"" default:"withargs" help:"Serve a simulated Gnutella network on loopback (the default)."`
	Web      web.SimulateCommand     `cmd:"" help:"Serve a simulated web on loopback."`
	Census   census.SimulateCommand  `cmd:"" help:"Invent a census, and write it to stdout."`
}

type simulateGnutellaCommand struct {
	Network   string        `enum:"gnutella,gnutella2" default:"gnutella" help:"The network: gnutella or gnutella2."`
	Profile   *sim.Profile  `placeholder:"NAME" help:"instant: every node answers at once. realistic: slow, and most nodes fail (default: realistic, or instant with --topology)."`
	Nodes     int           `default:"10000" placeholder:"N" help:"The size of the network (default: ${default})."`
	Seed      uint64        `default:"1" placeholder:"N" help:"Which network of that size."`
	Topology  string        `placeholder:"FILE" help:"Serve this edge list (plain or .gz) instead of --nodes."`
	Port      uint16        `default:"6346" placeholder:"N" help:"The nodes' port; the next two are used too. 0 takes any (default: ${default})."`
	Delay     time.Duration `placeholder:"D" help:"Wait this long before every TCP reply."`
	MaxDelay  time.Duration `placeholder:"D" help:"The longest delay of a realistic node (default: 3s)."`
	UDPLoss   float64       `name:"udp-loss" placeholder:"SHARE" help:"Drop this share of datagrams in each direction, from 0 to 1."`
	DualStack int           `placeholder:"N" help:"Give up to this many servents a second address, on ::1."`
	Shareaza  bool          `help:"Make half of the busy leaves answer as Shareaza does."`
	Churn     time.Duration `placeholder:"D" help:"Let nodes come and go, with this median session. About half are up at a time."`
	Lengths   sim.Lengths   `enum:"log-normal,weibull,weibull-0.35,pareto" default:"log-normal" help:"How --churn's sessions are spread: log-normal, weibull, weibull-0.35 or pareto."`
	Limits    bool          `help:"Make every servent enforce gtk-gnutella's limits and bans for each IP."`
	Truth     string        `placeholder:"FILE" help:"Write what a crawl must find, in the shape of crawl --format json. With --churn, write the true sessions and links."`
	Full      bool          `help:"Make --truth that of a full crawl."`
	Summary   bool          `help:"Leave the node list out of --truth."`
	Time      time.Duration `placeholder:"D" help:"Stop after this long (default: at Ctrl-C)."`
}

func (*simulateGnutellaCommand) Help() string {
	return `Once the network is up, its bootstrap address is printed on stdout. The word gnutella may be left out; see also "simulate web" and "simulate census".

Example, in two terminals:

    netcrawl simulate --nodes 100000 --truth truth.json
    netcrawl crawl --timeout 5s --summary 127.1.0.1:6346`
}

func (c *simulateGnutellaCommand) Run(ctx context.Context, e *command.Env) error {
	if c.Churn != 0 && c.Full {
		return misuse.Errorf("with --churn, the truth holds sessions and links, and no files; leave out --full")
	}
	network, err := c.start()
	if err != nil {
		return err
	}
	defer network.Close()
	cacheURL, cache, err := network.ServeWebCache(c.Network)
	if err != nil {
		return err
	}
	defer cache.Close()
	stop := e.Watch(func() string { return "writing the truth" })
	err = abandonable(ctx, func() error { return c.writeTruth(network, time.Now().Add(c.Time)) })
	stop()
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(e.Stdout, network.Bootstrap()); err != nil {
		return err
	}
	e.Log.Info().Msgf("serving a simulated network; crawl it with: netcrawl crawl %s--timeout 5s %v", networkFlag(c.Network), network.Bootstrap())
	e.Log.Info().Msgf("or start from its GWebCache: netcrawl crawl %s--timeout 5s %s", networkFlag(c.Network), cacheURL)
	if c.Network != crawl.Gnutella2 {
		e.Log.Info().Msgf("or from its UDP host cache: netcrawl crawl --timeout 5s uhc:%v", network.Bootstrap())
	}

	command.Wait(ctx, c.Time)
	stats := network.Stats()
	stopped := e.Log.Info().Int("handshakes", stats.Handshakes).Int("browses", stats.Browses).Int("udp_crawls", stats.UDPCrawls).
		Int("repeats", stats.Repeats).Int("resets", stats.Resets).Int("peak_sockets", stats.PeakOpen)
	if c.Limits {
		stopped.Int("refusals", stats.Refusals).Int("bans", stats.Bans)
	}
	stopped.Msg("stopped")
	if err := network.Close(); err != nil || c.Churn == 0 {
		return err
	}
	return c.writeTruth(network, time.Now()) // only now is it known how long the network ran
}

func (c *simulateGnutellaCommand) start() (*sim.Network, error) {
	config := sim.Config{
		Profile: sim.Realistic, Nodes: c.Nodes, Seed: c.Seed, Port: c.Port, Gnutella2: c.Network == crawl.Gnutella2,
		Delay: c.Delay, MaxDelay: c.MaxDelay, UDPLoss: c.UDPLoss, DualStack: c.DualStack, Shareaza: c.Shareaza, Churn: c.Churn, Lengths: c.Lengths,
	}
	if c.Limits {
		config.Limits = sim.NewLimits(time.Now)
	}
	if c.Topology != "" {
		file, err := os.Open(c.Topology)
		if err != nil {
			return nil, misuse.Mark(err)
		}
		defer file.Close()
		config.Profile, config.Topology = sim.Instant, file
	}
	config.Profile = *cmp.Or(c.Profile, &config.Profile)
	return command.Simulator(sim.Start(config))
}

// writeTruth writes the file of --truth, if there is one. Sessions are given up to until.
func (c *simulateGnutellaCommand) writeTruth(network *sim.Network, until time.Time) error {
	if c.Truth == "" {
		return nil
	}
	return outfile.Write(c.Truth, truthFile, func(w io.Writer) error {
		if c.Churn != 0 {
			return network.WriteHistory(w, until, c.Summary)
		}
		truth := report.Replay(network.Truth(c.Full), report.Options{Full: c.Full, Summary: c.Summary, Reword: nameFlags})
		for four, six := range network.DualStack() {
			truth.Join(four, six)
		}
		return truth.Write(w, report.JSON)
	})
}
