package engine

import (
	"context"
	"runtime"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

const (
	// OwnReply is how much of an unfinished reply any visit may hold. Real ones stay within it.
	OwnReply = 8 << 10
	// LongReplies is how many visits may hold more. Each may go on to
	// node.MaxReply, so that none waits twice, and together they hold 32 MiB.
	LongReplies = 256

	// Each file list may hold ownListMemory. Beyond that, all of them draw on
	// sharedListMemory until their visits are done.
	ownListMemory    = 64 << 10
	sharedListMemory = 96 << 20

	// backlogPause is how soon a list asks again whether the observers have caught up.
	backlogPause = 20 * time.Millisecond
)

// Budgets is what the streams of one crawl share while they are decoded.
type Budgets struct {
	ctx   context.Context // ends every wait
	pacer *Pacer
	lists listMemory
	// processors has an element for each stream that is decoding at length. With
	// few of them runnable, the goroutine that serves the sockets is never far back.
	processors chan struct{}
}

// NewBudgets returns budgets whose waits end with ctx.
func NewBudgets(ctx context.Context, pacer *Pacer) *Budgets {
	return &Budgets{
		ctx: ctx, pacer: pacer,
		lists:      listMemory{limit: sharedListMemory},
		processors: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
}

// Take adds an element to turns, once it has room. It returns how long that took.
func (b *Budgets) Take(turns chan<- struct{}, on node.Limit) (time.Duration, error) {
	select {
	case turns <- struct{}{}:
		return 0, nil
	default:
	}
	start := time.Now()
	b.pacer.Waiting(on, +1)
	defer b.pacer.Waiting(on, -1)
	select {
	case turns <- struct{}{}:
		return time.Since(start), nil
	case <-b.ctx.Done():
		return time.Since(start), context.Canceled
	}
}

// grow lets a list hold size bytes of the shared memory. It returns how long that took.
func (b *Budgets) grow(list *listShare, size int64) (time.Duration, error) {
	start := time.Now()
	for on := b.pacer.backlog(); on != ""; on = b.pacer.backlog() {
		pause, cancel := context.WithTimeout(b.ctx, backlogPause)
		err := b.await(pause.Done(), on)
		cancel()
		if err != nil {
			return time.Since(start), err
		}
	}
	var err error
	if granted := list.grow(size); granted != nil {
		err = b.await(granted, node.LimitListMemory)
	}
	return time.Since(start), err
}

func (b *Budgets) await(ready <-chan struct{}, on node.Limit) error {
	b.pacer.Waiting(on, +1)
	defer b.pacer.Waiting(on, -1)
	select {
	case <-ready:
	case <-b.ctx.Done():
	}
	if b.ctx.Err() != nil {
		return context.Canceled
	}
	return nil
}
