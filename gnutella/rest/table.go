package rest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// The file is a hash table of 8 MiB at most, and sparse. Each change is one write of
// one bucket, under a lock, so processes can share it and be killed at any time.
// Buckets begin to overflow at about 150,000 nodes.
const (
	fileName    = "rests"
	buckets     = 8192
	bucketSlots = 32
	bucketSize  = bucketSlots * slotSize

	// A slot is an IP, a port and 2 spare bytes; then, for each question, the Unix time at which its rest ends.
	keySize  = 20
	slotSize = keySize + 4*int(questions)
)

// A process that is stopped while it has the lock must not hold up the others.
const (
	lockTries = 20
	lockPause = 100 * time.Microsecond
)

// ends holds the Unix time at which each of a node's rests ends, or 0 if it is over.
type ends [questions]uint32

// endAt rounds up.
func endAt(t time.Time) uint32 { return uint32(t.Unix() + 1) }

// left returns what remains of the rest after q.
func (e *ends) left(q question, now time.Time) time.Duration {
	return max(time.Unix(int64(e[q]), 0).Sub(now), 0)
}

// start begins a rest, or calls it off if it has no length.
func (e *ends) start(q question, now time.Time, length time.Duration) {
	e[q] = 0
	if length > 0 {
		e[q] = endAt(now.Add(length))
	}
}

type slot []byte

// ends drops a time that is too far off to be true, as after damage or a change of the clock.
func (s slot) ends(now time.Time) (e ends) {
	for q := range questions {
		end := binary.BigEndian.Uint32(s[keySize+4*q:])
		if int64(end) > now.Unix() && end <= endAt(now.Add(2*q.strictest())) {
			e[q] = end
		}
	}
	return e
}

func (s slot) set(key []byte, e ends) {
	if e == (ends{}) {
		clear(s)
		return
	}
	copy(s, key)
	for q, end := range e {
		binary.BigEndian.PutUint32(s[keySize+4*q:], end)
	}
}

type bucket [bucketSize]byte

func (b *bucket) slot(i int) slot { return b[i*slotSize:][:slotSize] }

// find returns the key's slot, or else the one whose rests end first.
func (b *bucket) find(key []byte, now time.Time) (_ slot, found bool) {
	for i := range bucketSlots {
		if s := b.slot(i); bytes.HasPrefix(s, key) {
			return s, true
		}
	}
	best, soonest := 0, ^uint32(0)
	for i := 0; i < bucketSlots && soonest > 0; i++ {
		e := b.slot(i).ends(now)
		if last := max(e[crawl], e[browse], e[control]); last < soonest {
			best, soonest = i, last
		}
	}
	return b.slot(best), false
}

// table is the open file.
type table struct {
	file          *os.File
	bucket, saved bucket
}

// openTable opens the user's file, in the place that the XDG base directories give.
func openTable() (*table, error) {
	dir := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(dir) {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		dir = filepath.Join(home, ".local", "state")
	}
	dir = filepath.Join(dir, "netcrawl")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, fileName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &table{file: file}, nil
}

// update lets change see and alter the rests of one node.
func (t *table) update(addr netip.AddrPort, now time.Time, change func(*ends)) error {
	key, ip := make([]byte, keySize), addr.Addr().As16()
	binary.BigEndian.PutUint16(key[copy(key, ip[:]):], addr.Port())
	return t.edit(int(crc32.ChecksumIEEE(key)%buckets), func(b *bucket) {
		var e ends
		s, found := b.find(key, now)
		if found {
			e = s.ends(now)
		}
		change(&e)
		if found || e != (ends{}) {
			s.set(key, e)
		}
	})
}

// sweep erases the nodes whose rests are over.
func (t *table) sweep(now func() time.Time) error {
	for n := range buckets {
		if err := t.read(n); err != nil {
			return err
		}
		if t.bucket == (bucket{}) {
			continue
		}
		err := t.edit(n, func(b *bucket) {
			at := now()
			for i := range bucketSlots {
				s := b.slot(i)
				s.set(s[:keySize], s.ends(at))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *table) edit(n int, change func(*bucket)) error {
	defer t.lock()()
	if err := t.read(n); err != nil {
		return err
	}
	t.saved = t.bucket
	change(&t.bucket)
	if t.bucket == t.saved {
		return nil
	}
	_, err := t.file.WriteAt(t.bucket[:], int64(n*bucketSize))
	return err
}

func (t *table) read(n int) error {
	got, err := t.file.ReadAt(t.bucket[:], int64(n*bucketSize))
	clear(t.bucket[got:])
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// lock does without if it must, which risks only a change to the same bucket in the same instant.
func (t *table) lock() (unlock func()) {
	fd := int(t.file.Fd())
	for range lockTries {
		if !errors.Is(unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
			break
		}
		time.Sleep(lockPause)
	}
	return func() { _ = unix.Flock(fd, unix.LOCK_UN) }
}
