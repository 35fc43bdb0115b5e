package sim

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/netcrawl/netcrawl/internal/listfile"
	"github.com/netcrawl/netcrawl/internal/render/graph"
)

var (
	addressLabel = regexp.MustCompile(`^(\d+(\.\d+){3}|\[[\w:.]+\]):\d+$`)
	domainLabel  = regexp.MustCompile(`^(localhost|\S+\.\pL[^\s.]+|\d+(\.\d+){3}|\S+:\d+|\S*:\S*:\S*)$`)
	// A number that may have a thousands separator, with another beside it.
	grouped = regexp.MustCompile(`^\W*(\d{1,3}[, ]\d{3}[^\w.]+\d+|\d+[^\w.]+\d{1,3}[, ]\d{3})([^\w.]|$)`)
)

// readTopology reads the edge list that [Config.Topology] describes.
func readTopology(r io.Reader) (*graph.Graph, error) {
	text, err := listfile.Open(r)
	if err != nil {
		return nil, fmt.Errorf("reading the topology: %w", err)
	}
	table := listfile.Table{
		Columns:   []string{"from source src from* source* src* node1 nodea id1 u a", "to target dst tonode* toid target* dst* dest* node2 nodeb id2 sink v b"},
		HasEntry:  hasLink,
		IsComment: func(text string) bool { return strings.HasPrefix(strings.TrimLeft(text, ` "`), "%") },
		Titled:    true,
	}
	list := edgeList{ids: map[string]id{}}
	if err := table.Read(text, list.add); err != nil {
		return nil, fmt.Errorf("topology %w", err)
	}
	if len(list.edges) == 0 {
		return nil, errors.New(`topology has no links; write one a line, such as "0 1"`)
	}
	return graph.New(len(list.ids), list.all), nil
}

type edgeList struct {
	ids   map[string]id // by label, which may have too many digits for a uint64
	edges [][2]id
	first string // the first link
	width int    // and its cells
}

func (l *edgeList) add(row listfile.Row) error {
	cells := row.Named
	if cells == nil {
		cells = cellsOf(row.Text)
	}
	if l.width == 0 {
		l.width, l.first = len(cells), row.Text
		if l.width > 2 && len(cellsOf(row.Title)) == l.width || row.Named != nil && cells[1] == "" {
			return fmt.Errorf("the heading %.40q does not name two columns that hold the ends; call them from and to, or put # before a title", row.Title)
		}
	}
	from, to, ok := link(cells)
	switch {
	case row.Misfit != nil:
		return row.Misfit
	case !ok || len(cells) > 2 && strings.ContainsAny(cells[2], "\t;"): // as in "1,200,300;2"
		return fmt.Errorf(`%.40q is not a link; write two non-negative integers, such as "0 1", or # before a comment`, row.Text)
	case len(cells) > l.width && grouped.MatchString(row.Text), len(cells) < l.width && grouped.MatchString(l.first):
		return fmt.Errorf("%.40q and the first link differ in their columns, so one may hold a thousands separator; write 1200, not 1,200", row.Text)
	case from == to:
		return nil
	}
	l.edges = append(l.edges, [2]id{l.id(from), l.id(to)})
	if len(l.ids) > maxNodes {
		return fmt.Errorf("over %d nodes, which is all that loopback has addresses for", maxNodes)
	}
	return nil
}

// cellsOf splits at spaces too, unless they may group the digits in a cell, as in "1 200;2".
func cellsOf(text string) []string {
	text = strings.TrimSpace(listfile.CutComment(text))
	cells := listfile.Line{Text: text}.Cells()
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t,;\"", r) })
	if len(cells) > 1 && len(cells) != len(words) && (grouped.MatchString(text) || slices.Contains(cells[:2], "")) {
		return cells
	}
	return words
}

// link returns the labels of the two ends, which are numbers, or the addresses
// or domains of one of our own reports.
func link(cells []string) (from, to string, ok bool) {
	if len(cells) < 2 {
		return "", "", false
	}
	from, to = cells[0], cells[1]
	if listfile.IsNumber(from) && listfile.IsNumber(to) {
		return strings.TrimLeft(from, "0"), strings.TrimLeft(to, "0"), true
	}
	isWeighted := len(cells) == 3 && listfile.IsNumber(cells[2]) // as a web map's are
	return from, to, addressLabel.MatchString(from) && addressLabel.MatchString(to) || isWeighted && domainLabel.MatchString(from) && domainLabel.MatchString(to)
}

// hasLink tells a damaged link from a title.
func hasLink(line listfile.Line) bool {
	fields := line.Fields()
	isEnd := func(text string) bool { return listfile.IsNumber(text) || addressLabel.MatchString(text) }
	_, _, isLink := link(fields)
	return isLink || slices.ContainsFunc(fields[:min(len(fields), 2)], isEnd) || !strings.ContainsFunc(line.Text, unicode.IsLetter)
}

func (l *edgeList) id(label string) id {
	i, ok := l.ids[label]
	if !ok {
		i = id(len(l.ids))
		l.ids[label] = i
	}
	return i
}

func (l *edgeList) all(yield func(id, id) bool) {
	for _, e := range l.edges {
		if !yield(e[0], e[1]) {
			return
		}
	}
}
