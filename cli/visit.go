package cli

import (
	"cmp"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/report"
)

// visitFlags say how a crawl visits nodes, whether it stands alone or is a monitor's.
type visitFlags struct {
	Network        string        `enum:"gnutella,gnutella2" default:"gnutella" help:"The network: gnutella or gnutella2."`
	Minimal        bool          `help:"List the nodes, and not their files (the default)."`
	Full           bool          `help:"Also list each node's files."`
	KeepFiles      bool          `help:"Keep every file's name, size and hash, not only the statistics. Implies --full."`
	KeepHeaders    bool          `help:"Keep every header of each handshake reply."`
	Timeout        time.Duration `default:"30s" placeholder:"D" help:"The whole visit to one node; its file list may stretch this, up to 20 times (default: ${default})."`
	ConnectTimeout time.Duration `placeholder:"D" help:"The TCP connect alone (default: --timeout)."`
	Patience       time.Duration `default:"5m" placeholder:"D" help:"Give a crawl up when the network has been out of reach this long (default: ${default})."`
	SkipLeaves     bool          `help:"List leaves without dialling them."`
	Engine         engineName    `enum:"reactor,goroutine,thread" default:"reactor" help:"The I/O model: reactor, or the baselines goroutine and thread."`
	UDP            bool          `name:"udp" help:"Ask each node by datagram first, and dial only the silent ones."`
	MaxNodes       int           `default:"20000000" placeholder:"N" help:"Ignore nodes beyond this many (default: ${default})."`

	Limits hostFlags               `embed:"" group:"Limits:"`
	PerIP  *int                    `name:"per-ip" group:"Limits:" placeholder:"N" help:"Visits under way to one IP; 0 for no limit (default: 16, and no limit on loopback)."`
	Policy command.KeptPolicyFlags `embed:"" group:"Limits:"`
	Sender command.SenderFlags     `embed:"" group:"Sender:"`
}

func (c *visitFlags) config(log zerolog.Logger) (crawl.Config, error) {
	config := crawl.Config{
		Report:    report.Options{Full: c.Full || c.KeepFiles, Reword: nameFlags},
		KeepFiles: c.KeepFiles, KeepHeaders: c.KeepHeaders, UDP: c.UDP, SkipLeaves: c.SkipLeaves, Engine: c.Engine.engine(),
		Network: c.Network, Source: c.Sender.Source, Contact: c.Sender.Contact,
		Timeout: c.Timeout, ConnectTimeout: c.ConnectTimeout, Patience: c.Patience,
		Sockets: limitOf(c.Limits.Sockets), Rate: limitOf(c.Limits.Rate), PerIP: limitOf(c.PerIP), MaxNodes: limitOf(&c.MaxNodes),
	}
	switch {
	case c.Minimal && config.Report.Full:
		return config, misuse.Errorf("--minimal lists no files, so it cannot go with --full, --keep-files, or --resume of a full crawl; leave it out")
	case c.Patience == 0:
		return config, misuse.Errorf("--patience 0 would give up at once; write it as --patience 5m")
	case c.Timeout == 0:
		return config, misuse.Errorf("--timeout 0 would time every node out; write it as --timeout 30s")
	case c.UDP && c.Network == crawl.Gnutella2:
		return config, misuse.Errorf("a Gnutella2 node is always asked by datagram first; leave --udp out")
	case c.UDP && c.Engine != reactorName:
		return config, misuse.Errorf("--udp runs only on the reactor; write --engine reactor")
	}
	policy, policyErr := c.Policy.Parse(log)
	_, socketsErr := c.Limits.budget(log)
	config.Policy = policy
	return config, cmp.Or(policyErr, socketsErr)
}
