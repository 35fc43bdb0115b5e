package cli

import (
	"context"
	"crypto/rand"

	"github.com/netcrawl/netcrawl/bench/blocking"
	"github.com/netcrawl/netcrawl/cluster"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/internal/workqueue"
	"github.com/netcrawl/netcrawl/store"
)

// engineName is a value of --engine.
type engineName string

const reactorName engineName = "reactor"

func (n engineName) engine() crawl.Engine {
	for _, baseline := range []blocking.Model{blocking.Goroutine, blocking.Thread} {
		if baseline.Traits().Name == string(n) {
			return baseline
		}
	}
	return crawl.Reactor{}
}

// clusterEngine hands the visits to the workers on conn. They have their own
// sockets, so that flag limits the whole cluster only if it is given.
func (c *crawlCommand) clusterEngine(ctx context.Context, conn *workqueue.Conn, db *store.Store) cluster.Engine {
	return cluster.Engine{Conn: conn, Stream: chooseStream(ctx, conn, db), MaxOut: limitOf(c.Limits.Sockets), Replicas: c.Cluster.Replicas}
}

// chooseStream returns the name of the stream that an earlier run left on the
// server, or else a new one, which db will record. A killed run's name is kept in
// any case: its stream may be on another server, or on one that is restarting.
func chooseStream(ctx context.Context, conn *workqueue.Conn, db *store.Store) string {
	fresh := workqueue.StreamName(rand.Text())
	if db == nil {
		return fresh
	}
	if db.Stream == "" || !db.Killed && conn.Lacks(context.WithoutCancel(ctx), db.Stream) {
		db.Stream = fresh
	}
	return db.Stream
}
