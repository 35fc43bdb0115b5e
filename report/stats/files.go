package stats

import (
	"iter"
	"math"
	"slices"

	"github.com/netcrawl/netcrawl/internal/render/histogram"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// Share is a node's share, with the totals of its list.
type Share struct {
	node.Share // with Files only if names are kept
	Count      int
	Bytes      uint64
}

// HasCount reports whether any of the list arrived. Unknown is not zero.
func (s *Share) HasCount() bool { return s.Outcome.Status() <= node.SharePartial }

// FileSummary is the statistics of the files shared. It rests on the nodes whose
// whole list is known, except for the cut ones, Statuses and Pongs.
type FileSummary struct {
	Nodes          int              `json:"nodes"`
	Count          uint64           `json:"count"`
	Bytes          float64          `json:"bytes"`
	PerNodeMean    float64          `json:"per_node_mean"`
	CutNodes       int              `json:"cut_nodes"` // whose lists are partial, and so left out
	CutCount       uint64           `json:"cut_count"` // the least that those share
	PerNodeMedian  float64          `json:"per_node_median"`
	PerNodeMax     int              `json:"per_node_max"`
	EmptyNodes     int              `json:"empty_nodes"`
	EmptyShare     float64          `json:"empty_share"`
	SizeMean       float64          `json:"size_mean"`
	SizeMedian     uint64           `json:"size_median"`
	SizeMin        uint64           `json:"size_min"`
	SizeMax        uint64           `json:"size_max"`
	TopExtensions  []ExtensionCount `json:"top_extensions"`
	NoExtension    uint64           `json:"no_extension"`
	MostReplicated []ReplicaCount   `json:"most_replicated"`
	Approximate    []string         `json:"approximate"` // the keys of inexact figures

	FilesPerNode Distribution `json:"files_per_node"`
	BytesPerNode Distribution `json:"bytes_per_node"`

	// Both are nil in a crawl that the first release began.
	TopExtensionsByBytes []ExtensionBytes `json:"top_extensions_by_bytes,omitzero"`
	Popularity           *Popularity      `json:"popularity,omitzero"`

	Statuses map[string]*ShareClass `json:"statuses"`
	Pongs    PongSummary            `json:"pongs"`

	Sizes histogram.Log `json:"-"`
}

// The keys that Approximate may hold.
const (
	KeySizeMedian     = "size_median"
	KeyTopExtensions  = "top_extensions"
	KeyMostReplicated = "most_replicated"

	KeyTopExtensionsByBytes = "top_extensions_by_bytes"
	KeyPopularity           = "popularity"
)

// ExtensionCount is the files with one extension.
type ExtensionCount struct {
	Extension string `json:"extension"`
	Count     uint64 `json:"count"`
}

// ExtensionBytes is the size of all the files with one extension.
type ExtensionBytes struct {
	Extension string  `json:"extension"`
	Bytes     float64 `json:"bytes"`
	Count     uint64  `json:"count"`
}

// ReplicaCount is a file, and how many nodes have it.
type ReplicaCount struct {
	node.File
	Nodes uint32 `json:"nodes"`
}

// ShareClass is the file lists of one status.
type ShareClass struct {
	Count   int            `json:"count"`
	Reasons map[string]int `json:"reasons"`
}

// PongSummary is of the nodes whose count is known only from a pong.
type PongSummary struct {
	Nodes       int     `json:"nodes"`
	Count       uint64  `json:"count"`
	PerNodeMean float64 `json:"per_node_mean"`
	PerNodeMax  uint32  `json:"per_node_max"`
	EmptyNodes  int     `json:"empty_nodes"`
}

func (p *PongSummary) add(count uint32) {
	p.Nodes++
	p.Count += uint64(count)
	p.PerNodeMean, p.PerNodeMax = text.Ratio(p.Count, p.Nodes), max(p.PerNodeMax, count)
	if count == 0 {
		p.EmptyNodes++
	}
}

// Summarize returns the statistics of the shares, whose files the tally has counted.
func (t *FileTally) Summarize(shares iter.Seq[*Share]) *FileSummary {
	s := &FileSummary{
		Count: t.count, Bytes: math.Round(t.bytes), SizeMean: text.Ratio(t.bytes, t.count),
		SizeMin: min(t.smallest, t.largest), SizeMax: t.largest, NoExtension: t.noExtension, Sizes: t.sizes,
		TopExtensions: t.topExtensions(TopLength), MostReplicated: t.topReplicas(TopLength),
		Approximate: []string{KeySizeMedian},
		Statuses:    map[string]*ShareClass{},
	}
	s.SizeMedian = min(max(t.sizes.Median(), s.SizeMin), s.SizeMax)
	if t.lostExtensions {
		s.Approximate = append(s.Approximate, KeyTopExtensions)
	}
	if t.lostHashes {
		s.Approximate = append(s.Approximate, KeyMostReplicated)
	}
	if !t.basic {
		s.TopExtensionsByBytes, s.Popularity = t.topExtensionsByBytes(TopLength), t.popularity()
		if t.lostExtensions {
			s.Approximate = append(s.Approximate, KeyTopExtensionsByBytes)
		}
		if t.lostHashes {
			s.Approximate = append(s.Approximate, KeyPopularity)
		}
	}
	for status := range node.ShareFailed + 1 {
		s.Statuses[status.String()] = &ShareClass{Reasons: map[string]int{}}
	}
	var counts, sizes []uint64
	for share := range shares {
		class := s.Statuses[share.Outcome.Status().String()]
		class.Count++
		if share.Outcome == node.ListWhole {
			counts, sizes = append(counts, uint64(share.Count)), append(sizes, share.Bytes)
		} else {
			class.Reasons[share.Outcome.Reason()]++
		}
		if share.Outcome.Status() == node.SharePartial {
			s.CutNodes++
			s.CutCount += max(uint64(share.Count), uint64(share.PongCount))
		}
		if share.HasPongCount {
			s.Pongs.add(share.PongCount)
		}
	}
	s.FilesPerNode, s.BytesPerNode = newDistribution(counts, roundSteps()), newDistribution(sizes, roundSteps())
	s.Nodes, s.PerNodeMax = len(counts), int(s.FilesPerNode.Max)
	s.PerNodeMean, s.PerNodeMedian = text.Ratio(s.Count, s.Nodes), s.FilesPerNode.Median
	s.EmptyNodes, _ = slices.BinarySearch(counts, 1)
	s.EmptyShare = text.Ratio(s.EmptyNodes, s.Nodes)
	return s
}

// Popularity is how many nodes have each file, for the files that have a SHA-1.
type Popularity struct {
	Files uint64 `json:"files"` // distinct
	Ranks []Rank `json:"ranks"` // the most popular first
}

// Rank is the files that are on the same number of nodes. They hold the ranks
// from Rank to Rank+Files-1.
type Rank struct {
	Rank  uint64 `json:"rank"`
	Files uint64 `json:"files"`
	Nodes int    `json:"nodes"`
}

func (t *FileTally) popularity() *Popularity {
	p := &Popularity{Ranks: []Rank{}}
	for i, files := range slices.Backward(t.copies) {
		if files > 0 {
			p.Ranks = append(p.Ranks, Rank{p.Files + 1, files, i + 1})
			p.Files += files
		}
	}
	return p
}
