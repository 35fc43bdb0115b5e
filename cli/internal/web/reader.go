package web

import (
	"cmp"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/webmap"
)

// maxLocalJobs bounds memory and descriptors.
const maxLocalJobs = 4096

// outagePatience is below the 30 s by which an MTIWP job may overrun, so that
// a worker leaves before its jobs are held against their domains.
const outagePatience = 20 * time.Second

// ReaderFlags say how a process reads sites.
type ReaderFlags struct {
	Jobs   int  `group:"Limits:" default:"64" placeholder:"N" help:"Domains to read at once (default: ${default})."`
	IPRate *int `group:"Limits:" name:"ip-rate" placeholder:"N" help:"Web requests a second to one IP address; 0 for no limit (default: 10, and no limit on loopback)."`
	LaxTLS bool `group:"Security:" name:"lax-tls" help:"Also read sites with old TLS or a certificate that cannot be verified, and say so in their detail."`
}

// Check refuses a number of jobs that is out of range.
func (f ReaderFlags) Check() error { return f.checkAtMost(maxLocalJobs) }

func (f ReaderFlags) checkAtMost(most int) error {
	if f.Jobs < 1 || f.Jobs > most {
		return misuse.Errorf("--jobs %d is out of range; choose from 1 to %d", f.Jobs, most)
	}
	return nil
}

// config returns that of an indexer that keeps within policy, and uses the environment's proxies.
func (f ReaderFlags) config(e *command.Env, policy *frontier.Policy, patience time.Duration) webmap.Config {
	config := webmap.Config{
		Agent: e.Agent, Allows: policy.Allows, Dial: e.Network.Dialer(policy), Lookup: e.Network.Lookup,
		Proxy: httpproxy.FromEnvironment().ProxyFunc(), DialProxy: e.Network.Dial,
		LaxTLS: f.LaxTLS, Patience: patience,
		Notify: func(outage *webmap.OutageError) {
			e.Log.Warn().Msg("waiting, and blaming no domain: " + text.Terminal(outage.Error()))
		},
	}
	if f.IPRate != nil {
		config.IPRate = cmp.Or(*f.IPRate, -1)
	}
	return config
}
