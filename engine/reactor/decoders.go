package reactor

import (
	"sync"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/loop"
)

// MaxDecoders bounds the visits that decode a stream at once.
const MaxDecoders = 1024

// decoders runs the readers that block (HTTP, zlib) away from the reactor.
// Only the budgets, mu and what it guards are shared with the decoding goroutines.
type decoders struct {
	turns
	budgets *engine.Budgets
	spare   []*pipe
	running sync.WaitGroup
	wake    func()

	mu     sync.Mutex
	posted []decoderNews // at most a few for each decoder
}

// decoderNews is what a stream needs of the reactor.
type decoderNews struct {
	slot loop.Slot
	kind newsKind
	due  time.Time // for wantsTime
}

type newsKind uint8

const (
	wantsBytes newsKind = iota // its pipe was full, and has room again
	wantsTime                  // its deadline passed, and it has a later one
	done
	hasTurn // it has yet to dial, and now may
)

func (d *decoders) post(news decoderNews) {
	d.mu.Lock()
	d.posted = append(d.posted, news)
	d.mu.Unlock()
	d.wake()
}

// news returns what was posted since the last call.
func (d *decoders) news() []decoderNews {
	d.mu.Lock()
	defer d.mu.Unlock()
	news := d.posted
	d.posted = nil
	return news
}

// startDecoder gives the visit to a goroutine, until news says that it is done.
func (r *reactor) startDecoder(slot loop.Slot) {
	d, v := &r.decoders, r.visits.get(slot)
	if len(d.spare) == 0 {
		d.spare = append(d.spare, newPipe(d))
	}
	p := d.spare[len(d.spare)-1]
	d.spare = d.spare[:len(d.spare)-1]
	p.reset(slot, &v.Visit, v.ended)
	v.pipe = p
	v.phase = decoding
	if v.ended == nil {
		r.loop.SetDeadline(slot, v.Deadline)
	}
	d.running.Go(func() {
		v.Decode(d.budgets, p)
		d.post(decoderNews{slot: slot, kind: done})
	})
}

// serveDecoders acts on what the decoders have reported.
func (r *reactor) serveDecoders(now time.Time) {
	for _, news := range r.decoders.news() {
		v := r.visits.get(news.slot)
		switch news.kind {
		case wantsBytes:
			if v.phase == decoding {
				r.loop.Resume(news.slot)
			}
		case wantsTime:
			v.phase = decoding
			r.loop.SetDeadline(news.slot, news.due)
			r.loop.Resume(news.slot)
		case hasTurn:
			v.TookTurn(time.Now())
			r.dial(news.slot, time.Now())
		case done:
			r.decoders.spare = append(r.decoders.spare, v.pipe)
			v.pipe, v.ended = nil, nil
			r.pass(&r.decoders.turns)
			r.endExchange(news.slot, now)
		}
	}
}
