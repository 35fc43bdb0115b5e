package listfile

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// brokenCell is what a spreadsheet leaves of a formula that failed. It is no comment.
var brokenCell = regexp.MustCompile(`^#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)`)

// Line is a line of a list.
type Line struct {
	Number int
	Text   string
}

// Wrap puts the line's number before err.
func (l Line) Wrap(err error) error { return fmt.Errorf("line %d: %w", l.Number, err) }

// isComment includes a blank line, and an empty row of a spreadsheet.
func (l Line) isComment() bool { return IsComment(strings.TrimLeftFunc(l.Text, IsSeparator)) }

// Fields returns the line's words up to any comment.
func (l Line) Fields() []string {
	fields := strings.FieldsFunc(CutComment(l.Text), IsSeparator)
	if i := slices.IndexFunc(fields, IsComment); i >= 0 {
		return fields[:i]
	}
	return fields
}

// Cells returns the line's one or more cells, for a line under no heading.
func (l Line) Cells() []string { return split(l.Text, separatorOf(l.Text)) }

// separatorOf returns the first separator outside quotes.
func separatorOf(text string) rune {
	quoted := false
	for _, r := range text {
		if quoted = quoted != (r == '"'); !quoted && strings.ContainsRune(",;\t", r) {
			return r
		}
	}
	return ','
}

// split returns the cells of a row, trimmed of all that is invisible.
func split(text string, separator rune) []string {
	cells := strings.Split(text, string(separator))
	for i, cell := range cells {
		if len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			cells[i] = cell[1 : len(cell)-1]
		}
	}
	if slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, `"`) }) { // a CSV reader costs 4 KiB
		r := csv.NewReader(strings.NewReader(text))
		r.Comma, r.LazyQuotes, r.TrimLeadingSpace = separator, true, separator != '\t'
		cells, _ = r.Read() // with lazy quotes, any text is a record
	}
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) })
	}
	if separator == ' ' {
		return slices.DeleteFunc(cells, func(cell string) bool { return cell == "" })
	}
	return cells
}

// IsComment reports whether text is empty, or begins with # or //.
func IsComment(text string) bool {
	return text == "" || text[0] == '#' && !brokenCell.MatchString(text) || strings.HasPrefix(text, "//")
}

// CutComment returns text up to any comment that begins with #.
func CutComment(text string) string {
	for i := range len(text) {
		if text[i] == '#' && IsComment(text[i:]) {
			return text[:i]
		}
	}
	return text
}

// IsSeparator reports whether r separates words: spaces, commas, semicolons,
// quotes and all that is invisible do.
func IsSeparator(r rune) bool {
	if r <= unicode.MaxASCII {
		return r <= ' ' || r == ',' || r == ';' || r == '"' || r == '\'' || r == unicode.MaxASCII
	}
	return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Cc, unicode.Quotation_Mark)
}
