package census

import (
	"context"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/icmptrain/tally"
	"github.com/netcrawl/netcrawl/internal/misuse"
)

type mapCommand struct {
	Size  int    `enum:"1024,2048,4096" default:"1024" help:"The map's width in pixels: 1024, 2048 or 4096, at which a pixel of the whole space is a /24."`
	Title string `placeholder:"TEXT" help:"The title (default: the prefix)."`
	scanFlags
}

func (*mapCommand) Help() string {
	return `The map is of the whole address space, or with --prefix of the smallest prefix that holds those given. Damage or Ctrl-C still gives the map so far, marked as incomplete.

Examples:

    netcrawl census map -o internet.png it29w.*.bz2
    netcrawl census map --prefix 198.18.0.0/16 -o lab.png it29w.*.bz2`
}

func (c *mapCommand) Run(ctx context.Context, e *command.Env) error {
	if c.toTerminal(e) {
		return misuse.Errorf("a PNG is not for a terminal; add -o map.png, or redirect stdout")
	}
	job, err := c.start(ctx, e, mapOutput)
	if err != nil {
		return err
	}
	c.warnOfClass(e)
	picture := tally.NewMap(job.scan.Filter.Frame(), c.Size)
	job.scan.Distinct = true
	job.run(ctx, picture, true)
	if advice := picture.Advice(); advice != "" && len(c.Prefix) == 0 {
		e.Log.Info().Msg(advice)
	}
	return job.finish(picture.WritePNG(job.out, c.Title, len(job.notes()) > 0))
}
