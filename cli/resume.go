package cli

import (
	"slices"

	"github.com/alecthomas/kong"

	"github.com/netcrawl/netcrawl/bootstrap"
	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/store"
)

// inherit takes the last run's settings, except where the command line gives
// others.
func (c *crawlCommand) inherit(last *engine.Settings, line *kong.Context) error {
	if last == nil {
		return nil
	}
	if (c.Full || c.KeepFiles) && !last.Full || c.KeepFiles && !last.KeepFiles {
		return misuse.Errorf("%s was begun without --full or --keep-files, and its nodes cannot be visited again; resume without the flag, or start a new crawl", c.DB)
	}
	network := last.NetworkName()
	if isGiven(line, "network") && c.Network != network {
		return misuse.Errorf("%s is a crawl of %s; resume without --network, or start a new crawl", c.DB, network)
	}
	c.Network = network
	c.Full, c.KeepFiles = last.Full, last.KeepFiles
	for name, inherit := range map[string]func(){
		"skip-leaves":     func() { c.SkipLeaves = last.SkipLeaves },
		"keep-headers":    func() { c.KeepHeaders = last.KeepHeaders },
		"udp":             func() { c.UDP = last.UDP },
		"engine":          func() { c.Engine = engineName(last.Engine) },
		"timeout":         func() { c.Timeout = last.Timeout },
		"connect-timeout": func() { c.ConnectTimeout = last.ConnectTimeout },
		"max-nodes":       func() { c.MaxNodes = last.MaxNodes },
		"sockets":         func() { c.Limits.Sockets = last.Sockets },
		"rate":            func() { c.Limits.Rate = last.Rate },
		"source":          func() { c.Sender.Source = last.Source },
		"contact":         func() { c.Sender.Contact = last.Contact },
		"per-ip":          func() { c.PerIP = last.PerIP },
	} {
		if !isGiven(line, name) {
			inherit()
		}
	}
	return nil
}

// inheritPolicy takes the rules of the crawl in db, if there is one, and those of the sources.
func (c *crawlCommand) inheritPolicy(e *command.Env, policy *frontier.Policy, db *store.Store, sources []bootstrap.Source) error {
	if db == nil || db.Last == nil {
		return inheritPolicy(e, policy, c.Policy, frontier.Rules{}, nil, sources)
	}
	starts, err := db.Starts()
	if err != nil {
		return err
	}
	kept := frontier.Rules{Allow: db.Last.Allow, Inferred: db.Last.Inferred, Deny: db.Last.Deny}
	return inheritPolicy(e, policy, c.Policy, kept, starts, sources)
}

// isGiven reports whether a flag was typed or came from its variable, and does not just have its default.
func isGiven(line *kong.Context, flag string) bool {
	return slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == flag })
}
