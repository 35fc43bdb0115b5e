package census

import (
	"cmp"
	"context"
	"io"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/icmptrain/listing"
	"github.com/netcrawl/netcrawl/icmptrain/scan"
	"github.com/netcrawl/netcrawl/internal/misuse"
)

type readCommand struct {
	Format  string  `enum:"hadoop,table,csv,jsonl,parquet" default:"hadoop" help:"hadoop: fixed-width hex and TABs. table: as print_datafile -f, with the files' TEXT. Or csv, jsonl or parquet."`
	NoFlags bool    `help:"Leave the flags column out of the table, as print_datafile does without -f."`
	Keys    *string `placeholder:"FIELDS" help:"The fields of the Hadoop key, joined by , or _ (default: probeaddr)."`
	Values  *string `aliases:"vals" placeholder:"FIELDS" help:"The fields of its value (default: replyaddr,type,code,ttl,time,rtt,flags). The others are typeandcode and typecode."`
	scanFlags
}

func (*readCommand) Help() string {
	return `A damaged file gives every good record before the damage; the other files are still read, and the exit code is 1.

Examples:

    netcrawl census read it29w.*.bz2
    netcrawl census read -D stream.recordreader.icmptrain.vals=type_code,rtt it29w.001.bz2
    netcrawl census read --format csv --class positive --prefix 198.18.0.0/15 it29w.*.bz2
    netcrawl census read --format parquet -o it29w.parquet it29w.*.bz2
    netcrawl census splits it29w.001.bz2 | head -1 | netcrawl census read`
}

func (c *readCommand) Run(ctx context.Context, e *command.Env) error {
	key, value, err := c.fields()
	if err != nil {
		return err
	}
	if c.NoFlags && c.Format != "table" {
		return misuse.Errorf("--no-flags is for print_datafile's table; add --format table")
	}
	if c.Format == "parquet" && c.toTerminal(e) {
		return misuse.Errorf("Parquet is not for a terminal; add -o FILE, or redirect stdout")
	}
	job, err := c.start(ctx, e, readOutput)
	if err != nil {
		return err
	}
	c.warnOfName(e, c.Format, "csv", "jsonl", "parquet")
	var sink interface {
		scan.Sink
		io.Closer
	}
	switch c.Format {
	case "table":
		sink = listing.NewTable(job.out, !c.NoFlags)
	case "csv":
		sink = listing.NewCSV(job.out)
	case "jsonl":
		sink = listing.NewJSON(job.out)
	case "parquet":
		sink = listing.NewParquet(job.out)
	default:
		sink = listing.NewHadoop(job.out, key, value)
	}
	job.run(ctx, sink, !c.toStdout() || !e.SharesScreen()) // a bar would be drawn among the rows
	return job.finish(sink.Close())
}

func (c *readCommand) fields() (key, value icmptrain.Fields, err error) {
	config, err := c.config()
	if err != nil {
		return key, value, err
	}
	keys, values := cmp.Or(c.Keys, config.keys), cmp.Or(c.Values, config.values)
	if c.Format != "hadoop" && cmp.Or(keys, values) != nil {
		return key, value, misuse.Errorf("--format %s has fixed columns; leave out the keys and values, or the format", c.Format)
	}
	if key, err = icmptrain.ParseFields(*cmp.Or(keys, new(icmptrain.DefaultKeys))); err != nil {
		return key, value, misuse.Errorf("keys: %w", err)
	}
	if value, err = icmptrain.ParseFields(*cmp.Or(values, new(icmptrain.DefaultValues))); err != nil {
		return key, value, misuse.Errorf("values: %w", err)
	}
	return key, value, nil
}
