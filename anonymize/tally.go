package anonymize

import (
	"encoding/json"

	"github.com/netcrawl/netcrawl/internal/render/histogram"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/stats"
)

// tally is the keys of a stored [stats.FileTally] that a copy gets.
type tally struct {
	Count          uint64                 `json:"count"`
	NoExtension    uint64                 `json:"no_extension"`
	Bytes          float64                `json:"bytes"`
	Smallest       uint64                 `json:"smallest"`
	Largest        uint64                 `json:"largest"`
	Sizes          histogram.Log          `json:"sizes"`
	Copies         []uint64               `json:"copies,omitzero"`
	LostExtensions bool                   `json:"lost_extensions"`
	LostHashes     bool                   `json:"lost_hashes"`
	Extensions     []stats.ExtensionCount `json:"extensions"`
	ExtensionBytes []stats.ExtensionBytes `json:"extension_bytes,omitempty"`
	Replicas       []stats.ReplicaCount   `json:"replicas"`
}

// surveyTally takes in the extensions of a crawl that kept no files. Before format 3, a tally counted no nodes.
func (c *copier) surveyTally(encoded []byte) error {
	var stored struct {
		Nodes map[string]uint32 `json:"extension_nodes"`
	}
	err := json.Unmarshal(encoded, &stored)
	for extension, nodes := range stored.Nodes {
		if nodes >= fewestHolders {
			c.common.extensions[extension] = true
		}
	}
	return err
}

func (c *copier) tally(t tally) (tally, error) {
	t.Extensions = merge(t.Extensions,
		func(e stats.ExtensionCount) bool { return c.common.extension(e.Extension) == stats.Other },
		func(sum, e stats.ExtensionCount) stats.ExtensionCount {
			return stats.ExtensionCount{Extension: stats.Other, Count: sum.Count + e.Count}
		})
	t.ExtensionBytes = merge(t.ExtensionBytes,
		func(e stats.ExtensionBytes) bool { return c.common.extension(e.Extension) == stats.Other },
		func(sum, e stats.ExtensionBytes) stats.ExtensionBytes {
			return stats.ExtensionBytes{Extension: stats.Other, Bytes: sum.Bytes + e.Bytes, Count: sum.Count + e.Count}
		})
	t.Replicas = t.Replicas[:min(len(t.Replicas), stats.TopLength)] // hashes settle ties, so new ones would rank other files
	for i, replica := range t.Replicas {
		t.Replicas[i].File = c.file(replica.File)
	}
	return t, nil
}

// file keeps which files have the same name, and which the same hash.
func (c *copier) file(f node.File) node.File {
	name := c.Key.tag("file", f.Name)
	if extension := c.common.extension(f.Extension()); extension != "" {
		name += "." + extension
	}
	return node.File{Name: name, Size: f.Size, SHA1: c.Key.hash(f.SHA1)}
}
