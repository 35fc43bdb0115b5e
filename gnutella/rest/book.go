// Package rest keeps a user from asking a servent more often than it allows. All of
// the user's crawls and monitors share one file, $XDG_STATE_HOME/netcrawl/rests.
//
// A rest is written before its question is asked, so that it holds for a run beside
// this one, and after a kill. The visit's result then renews it, or calls it off.
package rest

import (
	"cmp"
	"net/netip"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/node"
)

// Config describes a book.
type Config struct {
	Network string
	Off     bool // no node rests, and nothing is remembered
	Log     zerolog.Logger
	Warning *sync.Once // books that share one warn only once between them; optional

	// These are for a rehearsal against the simulator.
	Loopback bool             // its nodes rest too
	Now      func() time.Time // by default, time.Now
}

// Book is one run's use of the file, which it opens for the first node that may need
// a rest. If the file fails, it warns once and turns off. It belongs to one goroutine.
type Book struct {
	config  Config
	table   *table
	limited map[netip.AddrPort]time.Duration // the rest after a crawl, of each node that answered and needs one
}

// New returns a book, which must be closed.
func New(config Config) *Book {
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Warning = cmp.Or(config.Warning, new(sync.Once))
	config.Off = config.Off || after(config.Network, "", crawl) == 0
	return &Book{config: config, limited: map[netip.AddrPort]time.Duration{}}
}

// Begin returns how long the node must still rest. If that is 0, its visit is taken to begin now.
func (b *Book) Begin(addr netip.AddrPort) (wait time.Duration) {
	b.update(addr, func(e *ends, now time.Time) {
		if wait = e.left(crawl, now); wait == 0 {
			e.start(crawl, now, after(b.config.Network, "", crawl))
		}
	})
	return wait
}

// MayBrowse reports whether the node has had its rest since it was last asked for its files.
func (b *Book) MayBrowse(addr netip.AddrPort) bool {
	may := true
	b.update(addr, func(e *ends, now time.Time) { may = e.left(browse, now) == 0 })
	return may
}

// Browsing takes the result so far of a visit that goes on to ask for files.
func (b *Book) Browsing(r *node.Result) {
	b.update(r.Addr, func(e *ends, now time.Time) { e.start(browse, now, after(b.config.Network, agentOf(r), browse)) })
}

// End takes a visit's result. The rests run from now, and so cover any second try.
func (b *Book) End(r *node.Result) {
	b.update(r.Addr, func(e *ends, now time.Time) {
		var length time.Duration
		if mayHaveCounted(r.Outcome) {
			length = after(b.config.Network, agentOf(r), crawl)
		}
		e.start(crawl, now, length)
		if length > 0 && r.Outcome.Answered() {
			b.limited[r.Addr] = length
		}
		if r.Share != nil && r.Share.Outcome != node.BrowseResting {
			e.start(browse, now, after(b.config.Network, agentOf(r), browse))
		}
	})
}

// Control reports whether a node that has answered may be greeted again now, to check
// the path. The servent may count that as a crawl, so its rest begins anew.
func (b *Book) Control(addr netip.AddrPort) bool {
	may := true
	b.update(addr, func(e *ends, now time.Time) {
		length := b.limited[addr]
		if length == 0 && e.left(crawl, now) > 0 { // from another run
			length = after(b.config.Network, "", crawl)
		}
		if may = e.left(control, now) == 0; may && length > 0 {
			e.start(control, now, betweenControls)
			e.start(crawl, now, length)
		}
	})
	return may
}

// Close erases from the file what has expired.
func (b *Book) Close() {
	if b.table == nil {
		return
	}
	if !b.config.Off {
		b.check(b.table.sweep(b.config.Now))
	}
	b.table.file.Close()
}

func (b *Book) update(addr netip.AddrPort, change func(*ends, time.Time)) {
	if b.config.Off || addr.Addr().IsLoopback() && !b.config.Loopback {
		return
	}
	var err error
	if b.table == nil {
		b.table, err = openTable()
	}
	if err == nil {
		now := b.config.Now()
		err = b.table.update(addr, now, func(e *ends) { change(e, now) })
	}
	b.check(err)
}

func (b *Book) check(err error) {
	if err == nil {
		return
	}
	b.config.Off = true
	b.config.Warning.Do(func() {
		b.config.Log.Warn().Msgf("cannot remember which nodes were visited (%v), so a crawl soon after another may earn a ban; "+
			"set XDG_STATE_HOME to a folder that you can write", err)
	})
}
