package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// maxRows is how many rows of a Table reach the page, which says so if there were more.
const maxRows = 50_000

const (
	rowsPerPage = 15
	proseBytes  = 28 // a column with a longer cell wraps
)

// Table is sortable, and shown a page at a time. The first cell names its row.
// A heading in Aliases or Filters that the table lacks is ignored.
type Table struct {
	Headings   []string   // a ">" prefix marks a numeric column, of cells such as "1,204", "3.5%", "4.2 MB" or "2.1 min"
	Rows       [][]string // no longer than Headings
	Details    [][]string // for each row, lines that a press on its first cell shows
	Lookup     string     // a relative URL to which an address is added, to open one that no row has
	Search     bool       // by the first column
	Aliases    []string   // the headings of further columns to search
	Filters    []string   // the headings of the columns that get a menu of their values
	OpensNodes bool       // each row is a node of the page's Network, drawn or not, and a click opens it there
	Links      [][]Links  // for each row whose node is not drawn, what the Network's panel lists
	Unit       string     // what a row is, for the counts in the menus; "node" if empty
}

// maxLinks is how many of its neighbours one list names. Thousands of rows may have a list.
const maxLinks = 100

// Links is a node's neighbours of one kind.
type Links struct {
	Title string   `json:"title"`
	Names []string `json:"names,omitempty"`
	Total int      `json:"total"`
}

// Add counts a neighbour, and names it if there is room.
func (l *Links) Add(name string) {
	l.Total++
	if len(l.Names) < maxLinks {
		l.Names = append(l.Names, name)
	}
}

func (l Links) inert() Links {
	return Links{text.Terminal(l.Title), inertAll(l.Names, len(l.Names)), l.Total}
}

type tableView struct {
	Headings   []heading
	Data       tableData
	First      [][]string // in the markup too, for readers without scripts
	Total      int
	Search     string // what the search box is for; "" for no box
	Menus      []menu
	Unit       string
	OpensNodes bool
}

// tableData is what table.js reads.
type tableData struct {
	Rows     [][]string      `json:"rows"`
	Searched []int           `json:"searched"` // columns
	Details  [][]string      `json:"details,omitempty"`
	Links    map[int][]Links `json:"links,omitempty"` // by row
	Lookup   string          `json:"lookup,omitempty"`
}

type heading struct{ Text, Class string }

type menu struct {
	Heading string
	Column  int
	Options []option
}

type option struct {
	Value string
	Rows  int
}

func (t Table) view() (view, error) {
	if len(t.Rows) == 0 {
		return view{}, nil
	}
	var rows [][]string
	for i, row := range t.Rows[:min(len(t.Rows), maxRows)] {
		if len(row) > len(t.Headings) {
			return view{}, fmt.Errorf("row %d has %d cells for %d headings", i+1, len(row), len(t.Headings))
		}
		rows = append(rows, inertAll(row, len(t.Headings)))
	}
	v := &tableView{Data: tableData{Rows: rows}, First: rows[:min(len(rows), rowsPerPage)], Total: len(t.Rows), OpensNodes: t.OpensNodes}
	v.Unit, v.Data.Lookup, v.Data.Links = cmp.Or(t.Unit, "node"), t.Lookup, map[int][]Links{}
	for row, lists := range t.Links[:min(len(t.Links), len(rows))] {
		for _, links := range lists {
			v.Data.Links[row] = append(v.Data.Links[row], links.inert())
		}
	}
	for _, lines := range t.Details[:min(len(t.Details), len(rows))] {
		v.Data.Details = append(v.Data.Details, inertAll(lines, len(lines)))
	}
	var searched []string
	for column, marked := range t.Headings {
		h := newHeading(marked, rows, column)
		v.Headings = append(v.Headings, h)
		if column == 0 || slices.Contains(t.Aliases, h.Text) {
			v.Data.Searched = append(v.Data.Searched, column)
			searched = append(searched, strings.ToLower(h.Text))
		}
		if slices.Contains(t.Filters, h.Text) {
			v.Menus = append(v.Menus, menu{h.Text, column, options(rows, column)})
		}
	}
	if t.Search {
		v.Search = strings.Join(searched, " or ")
	}
	return view{Table: v}, nil
}

func newHeading(marked string, rows [][]string, column int) heading {
	name, numeric := strings.CutPrefix(marked, ">")
	switch {
	case numeric:
		return heading{name, "numeric"}
	case slices.ContainsFunc(rows, func(row []string) bool { return len(row[column]) > proseBytes }):
		return heading{name, "prose"}
	}
	return heading{name, ""}
}

// options returns the values of a column, the commonest first.
func options(rows [][]string, column int) []option {
	counts := map[string]int{}
	for _, row := range rows {
		counts[row[column]]++
	}
	var list []option
	for value, n := range counts {
		list = append(list, option{value, n})
	}
	slices.SortFunc(list, func(a, b option) int { return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Value, b.Value)) })
	return list
}
