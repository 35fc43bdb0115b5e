package web

import (
	"cmp"
	"context"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/cluster/webcluster"
	"github.com/netcrawl/netcrawl/internal/workqueue"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/coordinator"
)

type mapCommand struct {
	Flags   coordinatorFlags        `embed:""`
	Reader  ReaderFlags             `embed:""`
	Policy  command.KeptPolicyFlags `embed:"" group:"Limits:"`
	Sender  command.SenderFlags     `embed:"" group:"Sender:"`
	Cluster command.StreamFlags     `embed:"" group:"Cluster:"`
}

func (*mapCommand) Help() string {
	return `Results go to stdout, progress and logs to stderr. Ctrl-C ends the run and still writes the report.

This process reads the sites itself. With --nats, each "netcrawl worker" on that NATS server reads them instead. To share the work without NATS, use "netcrawl web serve" and "netcrawl web work".

Examples:

    netcrawl web map --db web.db --summary example.org
    netcrawl web map --db web.db --max-pages 1 --max-domains 0 @top-1m.csv
    netcrawl web map --db web.db --time 1h --max-domains 0
    netcrawl web map --db web.db --rescan 168h
    netcrawl web map --db web.db --nats nats://127.0.0.1:4222 example.org`
}

func (c *mapCommand) Run(ctx context.Context, e *command.Env) error {
	config, err := c.Flags.config(ctx, e)
	policy, policyErr := c.Policy.Parse(e.Log)
	if err := cmp.Or(err, policyErr, c.Reader.Check(), c.Sender.Apply(e)); err != nil {
		return err
	}
	var conn *workqueue.Conn
	if c.Cluster.Server.URL != "" {
		if conn, err = c.Cluster.Server.Connect(ctx, e.Log); err != nil {
			return err
		}
		defer conn.Close()
	}
	db, err := c.Flags.open()
	if err != nil {
		return err
	}
	defer db.Close()
	if config.RetryExcluded, err = keepPolicy(e, db, c.Policy, policy, startsOf(ctx, e, config)); err != nil {
		return err
	}
	indexer := webmap.NewIndexer(c.Reader.config(e, policy, outagePatience))
	defer indexer.Close()
	runner := coordinator.InProcess(indexer.Index, c.Reader.Jobs)
	if conn != nil {
		if len(c.Sender.Source) > 0 || c.Reader.IPRate != nil {
			e.Log.Warn().Msg("with --nats, --source and --ip-rate do nothing here; give them to each worker")
		}
		stream, err := chooseStream(ctx, conn, db, c.Flags.DB)
		if err != nil {
			return err
		}
		manners := webcluster.Manners{Contact: c.Sender.Contact, LaxTLS: c.Reader.LaxTLS}
		runner = func(ctx context.Context, source webmap.Source) error {
			return webcluster.Coordinate(ctx, conn, stream, c.Cluster.Replicas, policy, manners, source)
		}
	}
	_, err = mapWeb(ctx, e, db, config, runner, c.Flags.Format, c.Flags.Summary)
	return err
}
