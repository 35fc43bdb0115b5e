package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/mtiwp"
)

type serveCommand struct {
	Flags  coordinatorFlags `embed:""`
	Listen string           `default:"127.0.0.1:7420" placeholder:"ADDR" help:"Where workers connect; port 0 takes any (default: ${default})."`
	Deny   []string         `group:"Limits:" placeholder:"RANGE" sep:"none" help:"Have no worker dial these addresses: a CIDR, FIRST-LAST, loopback, private, public or @file. Repeatable."`
	Undeny []string         `group:"Limits:" placeholder:"RANGE" sep:"none" help:"Lift the denial of these addresses that the map has kept from an earlier --deny. Repeatable."`
	TLS    mutualTLSFlags   `embed:"" group:"Security:"`
}

func (*serveCommand) Help() string {
	return `The coordinator reads no site itself: each "netcrawl web work" connects to it, and dials what its own address policy allows, less what the map denies.

Example, in two terminals:

    netcrawl web serve --db web.db example.org
    netcrawl web work 127.0.0.1:7420`
}

func (c *serveCommand) Run(ctx context.Context, e *command.Env) error {
	config, err := c.Flags.config(ctx, e)
	security, securityErr := c.TLS.config(c.Listen)
	flags := command.KeptPolicyFlags{PolicyFlags: command.PolicyFlags{Deny: c.Deny}, Undeny: c.Undeny}
	policy, policyErr := flags.Parse(e.Log)
	if err := cmp.Or(err, securityErr, policyErr); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another --listen", err)
	}
	defer listener.Close()
	if security != nil {
		listener = tls.NewListener(listener, security)
	}
	db, err := c.Flags.open()
	if err != nil {
		return err
	}
	defer db.Close()
	if config.RetryExcluded, err = keepPolicy(e, db, flags, policy, nil); err != nil {
		return err
	}
	server := mtiwp.ServerConfig{Notify: workerLogger(e), Deny: policy.Rules().Deny}
	if len(server.Deny) > 0 {
		server.Screen = func(ctx context.Context, domain, entry string) bool { return !isDenied(ctx, e, policy, domain, entry) }
	}
	e.Log.Info().Msgf("waiting for workers; start one with: netcrawl web work %v", listener.Addr())
	_, err = mapWeb(ctx, e, db, config, func(ctx context.Context, source webmap.Source) error {
		return mtiwp.Serve(ctx, listener, source, server)
	}, c.Flags.Format, c.Flags.Summary)
	return err
}

// isDenied reports whether one of a domain's starts leads to a denied address.
func isDenied(ctx context.Context, e *command.Env, policy *frontier.Policy, domain, entry string) bool {
	host := domain
	if _, err := netip.ParseAddr(domain); err != nil {
		var direct bool
		if host, direct = directHost(domain, entry); !direct {
			return false
		}
	}
	return slices.ContainsFunc(resolveAll(ctx, e, []string{host}, 0), policy.Denies)
}

// workerLogger logs what workers do. It warns of what cost jobs, or kept a worker out.
func workerLogger(e *command.Env) func(mtiwp.Event) {
	return func(event mtiwp.Event) {
		level := zerolog.InfoLevel
		if event.Jobs > 0 || event.Worker == "" {
			level = zerolog.WarnLevel
		}
		e.Log.WithLevel(level).Msg(event.String())
	}
}
