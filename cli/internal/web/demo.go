package web

import (
	"context"
	"io"
	"net/url"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/outfile"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/internal/version"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/coordinator"
	"github.com/netcrawl/netcrawl/webmap/report"
	"github.com/netcrawl/netcrawl/webmap/simweb"
	"github.com/netcrawl/netcrawl/webmap/store"
)

const demoJobs = 16

// Demo is "netcrawl demo web". Its fields are that command's flags.
type Demo struct {
	Domains  int
	Seed     uint64
	DB, HTML string
	Format   string
	Summary  bool
	Brief    bool // leave the list of domains off the terminal, though not off the page
}

// Run maps a simulated web, and reports on it.
func (c Demo) Run(ctx context.Context, e *command.Env) error {
	return command.WithDemoFile(c.DB, func(path string) error { return c.run(ctx, e, path) })
}

func (c Demo) run(ctx context.Context, e *command.Env, path string) error {
	web, err := command.Simulator(simweb.Start(simweb.Config{Domains: c.Domains, Seed: c.Seed}))
	if err != nil {
		return err
	}
	defer web.Close()
	seed, err := webmap.NewJob(web.Start())
	if err != nil {
		return err
	}
	db, err := store.Open(path, sqlitefile.New)
	if err != nil {
		return err
	}
	defer db.Close()
	e.Log.Info().Msgf("mapping a simulated web of %s on loopback; nothing leaves this machine", text.Plural(c.Domains, "domain"))

	indexer := webmap.NewIndexer(webmap.Config{Agent: version.Agent(), Proxy: func(*url.URL) (*url.URL, error) { return proxyURL(web), nil }})
	defer indexer.Close()
	config := coordinator.Config{Seeds: []webmap.Job{seed}}
	result, err := mapWeb(ctx, e, db, config, coordinator.InProcess(indexer.Index, demoJobs), report.Format(c.Format), c.Summary || c.Brief)
	if err == nil && c.HTML != "" {
		err = outfile.Write(c.HTML, outfile.New, func(w io.Writer) error { return result.WritePage(w, c.Summary) })
	}
	if err != nil {
		return err
	}
	if c.HTML == "" {
		e.Log.Info().Msg("to see the map in a browser: netcrawl demo web --html web.html")
	}
	e.Log.Info().Msg("that web was simulated; to map the real one: netcrawl web map --db web.db example.org")
	return nil
}
