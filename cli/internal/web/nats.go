package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/cluster/webcluster"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/version"
	"github.com/netcrawl/netcrawl/internal/workqueue"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/store"
)

// NewWorker returns the web's half of "netcrawl worker", whose own contact wins
// over a map's. As a standing worker, it waits out any outage.
func NewWorker(e *command.Env, policy *frontier.Policy, flags ReaderFlags, contact string) *webcluster.Worker {
	return webcluster.NewWorker(policy, flags.Jobs, func(policy *frontier.Policy, asked webcluster.Manners) *webmap.Indexer {
		config := flags.config(e, policy, 0)
		config.Agent = version.WithContact(version.Agent(), cmp.Or(contact, asked.Contact))
		config.LaxTLS = config.LaxTLS || asked.LaxTLS
		return webmap.NewIndexer(config)
	})
}

// chooseStream returns a name of this run's own, and deletes what earlier runs
// left: unlike a servent, a web site may be read again.
func chooseStream(ctx context.Context, conn *workqueue.Conn, db *store.Store, path string) (string, error) {
	untidy, err := db.UntidyRuns()
	if err != nil {
		return "", err
	}
	base := streamOfFile(path)
	ofRun := func(started time.Time) string { return fmt.Sprintf("%sT%d", base, started.UnixMilli()) }
	ctx = context.WithoutCancel(ctx)
	conn.DeleteStream(ctx, base) // an earlier release's name has no time
	for _, started := range untidy {
		conn.DeleteStream(ctx, ofRun(started))
	}
	return ofRun(db.Started()), nil
}

// streamOfFile names a stream after an open database, so that a run finds what
// a killed one left.
func streamOfFile(path string) string {
	var stat unix.Stat_t
	_ = unix.Stat(path, &stat)
	host, _ := os.Hostname()
	absolute, _ := filepath.Abs(path)
	return workqueue.StreamName(fmt.Sprintf("%.12X", sha256.Sum256(fmt.Append(nil, host, absolute, stat.Dev, stat.Ino))))
}
