package web

import (
	"slices"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/webmap/report"
	"github.com/netcrawl/netcrawl/webmap/store"
)

type reportCommand struct {
	DB string `arg:"" help:"A file that web map or web serve wrote, or is writing."`

	Format  report.Format `enum:"text,json,csv,html,graphml,gexf,dot,edges" default:"text" help:"What goes to stdout: text, json, csv, html, or the graph as graphml, gexf, dot or edges."`
	Summary bool          `help:"Leave the lists of domains and links out."`
	Top     int           `default:"10" placeholder:"N" help:"The length of each ranking (default: ${default})."`
}

func (*reportCommand) Help() string {
	return `Examples:

    netcrawl web report --summary --top 25 web.db
    netcrawl web report --format html web.db > web.html
    netcrawl web report --format gexf web.db > web.gexf`
}

func (c *reportCommand) Run(e *command.Env) error {
	if c.Summary && !slices.Contains([]report.Format{report.Text, report.JSON, report.CSV, report.HTML}, c.Format) {
		return misuse.Errorf("--format %s is a list of domains and links; leave out --summary, or choose another format", c.Format)
	}
	stop := e.Watch(func() string { return "reading " + text.Terminal(c.DB) })
	stored, err := store.Read(c.DB)
	stop()
	if err != nil {
		return err
	}
	return writeReport(e, report.New(stored, report.Options{Top: c.Top, Summary: c.Summary}), c.Format)
}
