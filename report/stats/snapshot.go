package stats

import (
	"encoding/json"

	"github.com/netcrawl/netcrawl/internal/render/histogram"
)

// snapshotLength is how many extensions and hashes a snapshot keeps. It is
// taken several times a second, so it cannot hold them all.
const snapshotLength = 1000

// snapshot is a stored FileTally. Its keys are part of the database format.
type snapshot struct {
	Count       uint64           `json:"count"`
	NoExtension uint64           `json:"no_extension"`
	Bytes       float64          `json:"bytes"`
	Smallest    uint64           `json:"smallest"`
	Largest     uint64           `json:"largest"`
	Sizes       histogram.Log    `json:"sizes"`
	Extensions  []ExtensionCount `json:"extensions"`
	Replicas    []ReplicaCount   `json:"replicas"`

	// The first release wrote neither.
	ExtensionBytes []ExtensionBytes `json:"extension_bytes,omitempty"` // the largest, and those of Extensions
	Copies         []uint64         `json:"copies,omitzero"`

	ExtensionNodes map[string]uint32 `json:"extension_nodes,omitempty"` // at least; before format 3, none

	LostExtensions bool `json:"lost_extensions"`
	LostHashes     bool `json:"lost_hashes"`
	CutExtensions  bool `json:"cut_extensions"`
	CutHashes      bool `json:"cut_hashes"`
}

// MarshalJSON returns a snapshot from which the same statistics follow.
func (t *FileTally) MarshalJSON() ([]byte, error) {
	s := snapshot{
		Count: t.count, NoExtension: t.noExtension, Bytes: t.bytes, Smallest: t.smallest, Largest: t.largest, Sizes: t.sizes,
		Extensions: t.topExtensions(snapshotLength), Replicas: t.topReplicas(snapshotLength),
		LostExtensions: t.lostExtensions, LostHashes: t.lostHashes,
	}
	if !t.basic {
		s.ExtensionBytes, s.Copies = t.extensionBytes(s.Extensions), append([]uint64{}, t.copies...)
	}
	s.ExtensionNodes = map[string]uint32{}
	for _, e := range s.Extensions {
		s.ExtensionNodes[e.Extension] = t.extensions[e.Extension].nodes
	}
	s.CutExtensions = t.cutExtensions || len(s.Extensions) < len(t.extensions)
	s.CutHashes = t.cutHashes || len(s.Replicas) < len(t.hashes)
	return json.Marshal(s)
}

// extensionBytes returns the largest extensions, and then the rest of the commonest.
func (t *FileTally) extensionBytes(commonest []ExtensionCount) []ExtensionBytes {
	list := t.topExtensionsByBytes(snapshotLength)
	listed := map[string]bool{}
	for _, e := range list {
		listed[e.Extension] = true
	}
	for _, e := range commonest {
		if !listed[e.Extension] {
			list = append(list, ExtensionBytes{e.Extension, t.extensions[e.Extension].bytes, e.Count})
		}
	}
	return list
}

// UnmarshalJSON restores a snapshot. If more files are then added, what rests
// on the values that it left out is marked as approximate.
func (t *FileTally) UnmarshalJSON(data []byte) error {
	var s snapshot
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	*t = *NewFileTally()
	t.count, t.noExtension, t.bytes, t.smallest, t.largest, t.sizes = s.Count, s.NoExtension, s.Bytes, s.Smallest, s.Largest, s.Sizes
	t.lostExtensions, t.lostHashes, t.cutExtensions, t.cutHashes = s.LostExtensions, s.LostHashes, s.CutExtensions, s.CutHashes
	for _, e := range s.Extensions {
		t.extensions[e.Extension] = &extension{count: e.Count}
	}
	for _, e := range s.ExtensionBytes {
		t.extensions[e.Extension] = &extension{count: e.Count, bytes: e.Bytes}
	}
	for name, e := range t.extensions {
		e.nodes = s.ExtensionNodes[name]
	}
	t.copies, t.basic = s.Copies, s.Copies == nil && s.Count > 0
	for _, r := range s.Replicas {
		t.hashes[r.SHA1] = replica{nodes: r.Nodes, file: &r.File}
	}
	return nil
}
