package report

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// FileSource returns the files that a node listed, from where they are stored.
type FileSource func(node.ID) ([]node.File, error)

// fileNames is what a record knows of the names that it is to show.
type fileNames struct {
	source FileSource // or nil, if the record keeps them
	memory int64      // that the kept ones take

	// Left out for lack of memory.
	lostFiles, lostLists int
}

// ReadFilesFrom has the record keep no names from now on. It asks source for one
// node's at a time, while it is written.
func (c *Crawl) ReadFilesFrom(source FileSource) { c.fileNames.source = source }

// keepFiles returns the files if the record is to hold them, and has the room.
func (c *Crawl) keepFiles(files []node.File) []node.File {
	n := &c.fileNames
	if n.source != nil || c.options.Streamed {
		return nil
	}
	memory := n.memory
	for _, file := range files {
		memory += int64(unsafe.Sizeof(file)) + int64(len(file.Name))
	}
	if c.options.NameMemory > 0 && memory > c.options.NameMemory {
		n.lostFiles += len(files)
		n.lostLists++
		return nil
	}
	n.memory = memory
	return files
}

// describeLostNames returns a sentence if any names were left out.
func (c *Crawl) describeLostNames() []string {
	if c.fileNames.lostLists == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The names of %s on %s are left out, since memory holds only %s of names; they are still counted. Config.Store or report.NewStream would keep them all.",
		text.Plural(c.fileNames.lostFiles, "file"), text.Plural(c.fileNames.lostLists, "node"), text.Bytes(uint64(c.options.NameMemory)))}
}

// files returns the names to show at id, wherever they are stored.
func (o *output) files(id node.ID) []node.File {
	id = o.shareSource(id)
	s := o.share(id)
	if s == nil || s.Count == 0 || !o.options.FileNames {
		return nil
	}
	if o.fileNames.source == nil {
		return s.Files
	}
	files, err := o.fileNames.source(id)
	o.err = cmp.Or(o.err, err)
	return files
}
