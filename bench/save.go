package bench

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/internal/outfile"
)

// The files that [Results.Save] may write.
const (
	jsonFile     = "results.json"
	csvFile      = "results.csv"
	pageFile     = "results.html"
	headlineFile = "headline.svg"
	cpuFile      = "cpu.svg"
	memoryFile   = "memory.svg"
	rateFile     = "rate.svg"
)

type file struct {
	name  string
	write func(io.Writer) error
}

// PrepareDir makes a directory for [Results.Save], before any time is spent on
// measuring. It refuses one that holds results, which would be lost or mixed with the new.
func PrepareDir(dir string) error {
	if err := cmp.Or(os.MkdirAll(dir, 0o777), writable(dir)); err != nil {
		return fmt.Errorf("%w; name a directory that can be written", err)
	}
	for _, name := range []string{jsonFile, csvFile, pageFile, headlineFile, cpuFile, memoryFile, rateFile} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s already holds results (%s); name another directory, or remove them", dir, name)
		}
	}
	return nil
}

func writable(dir string) error {
	if err := unix.Access(dir, unix.W_OK|unix.X_OK); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

// Save writes results.json, results.csv and results.html into dir, and each SVG
// chart for which there are figures. It replaces no file, and returns the names of those that it wrote.
func (r *Results) Save(dir string) ([]string, error) {
	files := []file{{jsonFile, r.WriteJSON}, {csvFile, r.WriteCSV}, {pageFile, r.WriteHTML}}
	var names []string
	for _, f := range append(files, r.record.charts()...) {
		if err := outfile.Write(filepath.Join(dir, f.name), outfile.New, f.write); err != nil {
			return names, err
		}
		names = append(names, f.name)
	}
	return names, nil
}
