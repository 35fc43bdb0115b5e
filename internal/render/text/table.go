package text

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Table lays out rows under headings. A heading that begins with ">" aligns
// its column to the right.
type Table struct {
	right []bool
	rows  [][]string
}

// NewTable returns a table with the given headings.
func NewTable(headings ...string) *Table {
	t := &Table{right: make([]bool, len(headings)), rows: [][]string{make([]string, len(headings))}}
	for i, heading := range headings {
		t.rows[0][i], t.right[i] = strings.CutPrefix(Terminal(heading), ">")
	}
	return t
}

// Row adds a row, of no more cells than there are headings.
func (t *Table) Row(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = Terminal(cell)
	}
	t.rows = append(t.rows, row)
}

// String returns the table's lines, without blank ones, so a table with empty headings has no line for them.
func (t *Table) String() string {
	widths := make([]int, len(t.right))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var b strings.Builder
	for _, row := range t.rows {
		var line []byte
		for i, cell := range row {
			format := "%-*s  "
			if t.right[i] {
				format = "%*s  "
			}
			line = fmt.Appendf(line, format, widths[i], cell)
		}
		if filled := strings.TrimRight(string(line), " "); filled != "" {
			b.WriteString(filled + "\n")
		}
	}
	return b.String()
}
