package bootstrap

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/netcrawl/netcrawl/internal/listfile"
)

const sqliteMagic = "SQLite format 3\x00"

// readFile knows a file by its content, since its name may be anything.
func readFile(path string) ([]Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("bootstrap list: %w", err)
	}
	defer file.Close()
	magic := make([]byte, len(sqliteMagic))
	_, _ = file.ReadAt(magic, 0) // fails for a pipe, which can be no database
	if string(magic) == sqliteMagic {
		return readDatabase(path)
	}
	return read(file, path)
}

// read reads a list, or a crawl in JSON or JSON Lines. Errors call it name.
func read(r io.Reader, name string) ([]Source, error) {
	text, err := listfile.Open(r)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	parse, remedy := readList, "write one host:port a line"
	switch start, _ := text.Peek(text.Size()); { // the next read meets any error again
	case bytes.HasPrefix(start, []byte(sqliteMagic)):
		return nil, fmt.Errorf("%s holds a database, which can only be read in place and uncompressed; write it as @crawl.db", name)
	case bytes.HasPrefix(bytes.TrimLeft(start, "[ \t\r\n"), []byte("{")):
		parse, remedy = readCrawl, "use the JSON of a crawl that was run without Options.Summary"
	}
	sources, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", name, err)
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("%s lists no node; %s", name, remedy)
	}
	return sources, nil
}

// readCrawl reads JSON within the limits of a list.
func readCrawl(text io.Reader) ([]Source, error) {
	var whole strings.Builder
	for line, err := range listfile.Lines(text) {
		if err != nil {
			return nil, err
		}
		whole.WriteString(strings.TrimSpace(line.Text) + "\n")
	}
	return readJSON(whole.String())
}
