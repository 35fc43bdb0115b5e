package mtiwp

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/webmap"
)

// maxWorkers bounds open connections; more wait in the listener's backlog.
const maxWorkers = 1024

// screeners is how many jobs are screened at once, since each may wait for a resolver.
const screeners = 32

// ServerConfig holds the options of Serve.
type ServerConfig struct {
	// Notify, if set, hears of joins and departures, from many goroutines.
	// It must not block.
	Notify func(Event)
	// Deny is sent to each worker, as the addresses that it must not dial.
	Deny []frontier.Range
	// Screen, if set, reports whether a job may enter its domain at one of its
	// starts. It is for workers that ignore Deny, and is called from many goroutines.
	Screen func(ctx context.Context, domain, start string) bool
}

// Serve hands the source's jobs to the workers that connect. It returns nil
// once the source gives io.EOF, having told the workers that the map is over.
// If ctx ends or the source fails first, it returns the cause, and the workers
// wait for another server; a ctx whose cause is io.EOF counts as the source's.
//
// Serve leases a little ahead of demand, and keeps the jobs of a worker that is
// full or says Goodbye for the next one. By the time it returns, the listener
// is closed and every lease has been completed or returned.
func Serve(ctx context.Context, listener net.Listener, source webmap.Source, config ServerConfig) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	listener = netutil.LimitListener(listener, maxWorkers)
	jobs := supply{source, config.Deny, make(chan webmap.Job), make(chan webmap.Job, maxWorkers)}
	var group sync.WaitGroup
	dispatchers := 1
	if config.Screen != nil {
		dispatchers = screeners
	}
	for range dispatchers {
		group.Go(func() { stop(jobs.dispatch(ctx, config.Screen)) })
	}
	group.Go(func() {
		for serial := uint64(1); ; serial++ {
			stream, err := accept(ctx, listener)
			if err != nil {
				stop(fmt.Errorf("accepting workers: %w", err))
				return
			}
			group.Go(func() { newServerSession(stream, workerID(serial), jobs).run(ctx, config.Notify) })
		}
	})
	<-ctx.Done()
	listener.Close()
	group.Wait()
	for range len(jobs.refused) {
		source.Return(<-jobs.refused)
	}
	if finished(ctx) {
		return nil
	}
	return context.Cause(ctx)
}

func finished(ctx context.Context) bool { return errors.Is(context.Cause(ctx), io.EOF) }

// supply is where sessions get their jobs. Its channels are never closed.
type supply struct {
	webmap.Source
	denied []frontier.Range
	fresh  chan webmap.Job
	// refused holds jobs whose worker was full, or said Goodbye. They are not
	// returned, since a source may give up on a job that keeps coming back.
	// Sessions prefer them to fresh ones.
	refused chan webmap.Job
}

// keep holds a job for the next worker, if there is room.
func (s supply) keep(job webmap.Job) bool {
	select {
	case s.refused <- job:
		return true
	default:
		return false
	}
}

// dispatch gives each job to whichever session has room first.
func (s supply) dispatch(ctx context.Context, screen func(context.Context, string, string) bool) error {
	for {
		job, err := s.Lease(ctx)
		if err != nil {
			return err
		}
		if screen != nil {
			job.Start = slices.DeleteFunc(job.Start, func(start string) bool { return !screen(ctx, job.Domain, start) })
			if len(job.Start) == 0 {
				s.Complete(webmap.Summary{Domain: job.Domain, Status: webmap.Excluded, Detail: "its address is denied"})
				continue
			}
		}
		select {
		case s.fresh <- job:
		case <-ctx.Done():
			s.Return(job)
			return ctx.Err()
		}
	}
}

// accept outlasts passing failures, such as a shortage of descriptors.
func accept(ctx context.Context, listener net.Listener) (net.Conn, error) {
	for {
		stream, err := listener.Accept()
		if err == nil || errors.Is(err, net.ErrClosed) {
			return stream, err
		}
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// workerID looks like a locally administered MAC address.
func workerID(serial uint64) id {
	return id(binary.BigEndian.AppendUint64(nil, 0x02<<40|serial)[2:])
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
