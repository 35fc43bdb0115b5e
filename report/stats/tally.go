package stats

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/histogram"
	"github.com/netcrawl/netcrawl/node"
)

// The most distinct values that a tally counts. Past these, it forgets the
// rarest, and marks what depends on them as approximate.
const (
	maxExtensions = 1 << 16
	maxHashes     = 400_000
)

// TopLength is how long a ranking is.
const TopLength = 10

// FileTally holds the statistics of any number of files in bounded memory.
type FileTally struct {
	count, noExtension uint64
	bytes              float64 // hostile sizes could overflow an integer
	smallest, largest  uint64
	sizes              histogram.Log

	extensions map[string]*extension
	hashes     map[node.SHA1]replica
	lists      uint32   // how many were added
	copies     []uint64 // copies[i] hashes are on i+1 nodes. Those that were forgotten stay counted.

	// The first release tallied neither copies nor the bytes of each extension,
	// so they stay unknown in a crawl that it began.
	basic bool

	lostExtensions, lostHashes bool
	// A restored tally may lack rare values, which matters once it counts on.
	cutExtensions, cutHashes bool
}

type extension struct {
	count    uint64
	bytes    float64
	nodes    uint32 // that have one, which tells an anonymised copy whether it is rare
	lastList uint32
}

type replica struct {
	nodes    uint32
	lastList uint32     // so that a node's second copy is not counted
	file     *node.File // set on the second node: most files are never seen again
}

// NewFileTally returns an empty tally.
func NewFileTally() *FileTally {
	return &FileTally{smallest: math.MaxUint64, extensions: map[string]*extension{}, hashes: map[node.SHA1]replica{}}
}

// Add counts a node's files, if its share is a whole list.
func (t *FileTally) Add(share *node.Share) {
	if share == nil || share.Outcome != node.ListWhole {
		return
	}
	t.lists++
	t.lostExtensions, t.lostHashes = t.lostExtensions || t.cutExtensions, t.lostHashes || t.cutHashes
	for i := range share.Files {
		file := &share.Files[i]
		t.count++
		t.bytes += float64(file.Size)
		t.smallest, t.largest = min(t.smallest, file.Size), max(t.largest, file.Size)
		t.sizes.Add(file.Size)
		t.addExtension(file.Extension(), file.Size)
		if file.SHA1 != (node.SHA1{}) {
			t.addHash(file)
		}
	}
}

func (t *FileTally) addExtension(name string, size uint64) {
	if name == "" {
		t.noExtension++
		return
	}
	e := t.extensions[name]
	if e == nil {
		if len(t.extensions) >= maxExtensions {
			t.lostExtensions = true
			forgetRarest(t.extensions, func(e *extension) uint64 { return e.count })
		}
		e = new(extension)
		t.extensions[strings.Clone(name)] = e
	}
	if e.lastList != t.lists {
		e.lastList = t.lists
		e.nodes++
	}
	e.count++
	e.bytes += float64(size)
}

func (t *FileTally) addHash(file *node.File) {
	r, known := t.hashes[file.SHA1]
	switch {
	case r.lastList == t.lists:
		return
	case known && r.file == nil:
		r.file = &node.File{Name: strings.Clone(file.Name), Size: file.Size, SHA1: file.SHA1}
	case !known && len(t.hashes) >= maxHashes:
		t.lostHashes = true
		forgetRarest(t.hashes, func(r replica) uint64 { return uint64(r.nodes) })
	}
	t.hashes[file.SHA1] = replica{r.nodes + 1, t.lists, r.file}
	if !t.basic {
		t.countCopy(int(r.nodes))
	}
}

// countCopy records that a hash that was on so many nodes is on one more.
func (t *FileTally) countCopy(before int) {
	if before >= len(t.copies) {
		t.copies = append(t.copies, make([]uint64, before+1-len(t.copies))...)
	}
	t.copies[before]++
	if before > 0 {
		t.copies[before-1]--
	}
}

// forgetRarest removes at least half of m. What remains is counted too low,
// if it was once forgotten, and never too high.
func forgetRarest[K comparable, V any](m map[K]V, count func(V) uint64) {
	keep := len(m) / 2
	for threshold := uint64(1); len(m) > keep; threshold *= 2 {
		maps.DeleteFunc(m, func(_ K, v V) bool { return count(v) <= threshold })
	}
}

func (t *FileTally) topExtensions(n int) []ExtensionCount {
	top := make([]ExtensionCount, 0, len(t.extensions))
	for name, e := range t.extensions {
		top = append(top, ExtensionCount{name, e.count})
	}
	slices.SortFunc(top, func(a, b ExtensionCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Extension, b.Extension))
	})
	return top[:min(len(top), n)]
}

// topExtensionsByBytes returns nil if their bytes are unknown.
func (t *FileTally) topExtensionsByBytes(n int) []ExtensionBytes {
	if t.basic {
		return nil
	}
	top := make([]ExtensionBytes, 0, len(t.extensions))
	for name, e := range t.extensions {
		top = append(top, ExtensionBytes{name, math.Round(e.bytes), e.count})
	}
	slices.SortFunc(top, func(a, b ExtensionBytes) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Extension, b.Extension))
	})
	return top[:min(len(top), n)]
}

// topReplicas returns the files that are on the most nodes, and on two at least.
func (t *FileTally) topReplicas(n int) []ReplicaCount {
	var copied []replica
	for _, r := range t.hashes {
		if r.file != nil {
			copied = append(copied, r)
		}
	}
	slices.SortFunc(copied, func(a, b replica) int {
		if a.nodes != b.nodes {
			return cmp.Compare(b.nodes, a.nodes)
		}
		return bytes.Compare(a.file.SHA1[:], b.file.SHA1[:])
	})
	top := make([]ReplicaCount, min(len(copied), n))
	for i := range top {
		top[i] = ReplicaCount{*copied[i].file, copied[i].nodes}
	}
	return top
}
