package listfile

import (
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Table describes a kind of list. A heading is a line that holds no entry and
// names the first of the Columns. Under it, cells are found by name; elsewhere
// the caller reads the whole line.
type Table struct {
	// Columns has the names of two columns or more, best first: patterns for
	// [path.Match], in lower-case letters and digits alone, with spaces between.
	Columns []string
	// HasEntry reports whether a line may hold an entry, even a damaged one.
	// Such a line is never taken for a title or a heading.
	HasEntry func(Line) bool
	// IsComment, if set, knows the comments that only this kind of list has.
	IsComment func(text string) bool
	// Titled passes over the lines at the top that hold no entry.
	Titled bool
}

// Row is a line that the caller must understand whole, or refuse.
type Row struct {
	Line
	Named  []string // a cell for each of the Columns, maybe empty; nil under no heading
	Title  string   // the last line of the title, which may be a heading of unknown names
	Misfit error    // why the row does not fit its heading
}

const maxHeading, maxCellLines = 64 << 10, 100

var (
	openCell      = regexp.MustCompile(`(^|[,;\t])"([^"]|"")*$`)
	hashedName    = regexp.MustCompile(`^("?#\d+ \pL.*|"#\w[^",;\t]*")[,;\t]`) // #2 Lab,10.0.0.1 or "#ops",10.0.0.1
	notInName     = regexp.MustCompile(`[^\pL\d]+`)
	hashedHeading = regexp.MustCompile(`^[ "]*#\pL[^,;\t]*([,;\t][ "]*#\pL[^,;\t]*)+`) // "#rank,#host" is no comment
)

// Read passes each row of text, which comes from [Open], to take. It stops at
// the first error, and puts the line's number before it.
func (t Table) Read(text io.Reader, take func(Row) error) error {
	r := reader{Table: t}
	var open Line // a row whose quoted cell goes on in the next line
	for line, err := range Lines(text) {
		if err != nil {
			return err
		}
		last := line.Number
		if open.Number > 0 {
			line, open = Line{open.Number, open.Text + " " + line.Text}, Line{}
		}
		if r.width > 1 && r.places[0] > 0 && line.isComment() && hashedName.MatchString(line.Text) {
			return line.Wrap(errors.New("the # may begin a comment or a cell; put a space after it, or delete it"))
		}
		if r.width > 1 && strings.Count(line.Text, `"`)%2 == 1 && openCell.MatchString(line.Text) && !line.isComment() {
			if open = line; last-line.Number == maxCellLines || len(line.Text) > maxLine {
				break
			}
		} else if !r.passesOver(line) {
			if err := take(r.row(line)); err != nil {
				return line.Wrap(err)
			}
		}
	}
	if open.Number > 0 {
		return open.Wrap(errors.New("a quote is not closed; close it, or delete it"))
	}
	return nil
}

type reader struct {
	Table
	title string
	begun bool // a line that may hold an entry has been seen

	separator rune
	width     int   // of the heading; 0 or 1 if it has no columns to choose from
	places    []int // of each of the Columns, or -1
}

// passesOver reports whether line is no row. It takes note of a heading or a title.
func (r *reader) passesOver(line Line) bool {
	if r.IsComment != nil && r.IsComment(line.Text) {
		return true
	}
	if line.isComment() {
		if !r.begun && hashedHeading.MatchString(line.Text) {
			r.readHeading(line)
		}
		return true
	}
	if r.HasEntry(line) {
		return false
	}
	if strings.HasPrefix(strings.Trim(line.Text, `"`), "sep=") || r.readHeading(line) { // the first is Excel's
		return true
	}
	if r.begun || r.width > 0 {
		return false
	}
	r.title = line.Text
	return r.Titled
}

// readHeading takes line for the heading if it names the first column. Words
// between spaces must name the second too, since a title may hold any one word.
func (r *reader) readHeading(line Line) bool {
	for _, separator := range "\t; ," {
		cells := split(line.Text[:min(len(line.Text), maxHeading)], separator)
		places := make([]int, len(r.Columns))
		for i, names := range r.Columns {
			places[i] = find(cells, names)
		}
		isProse := separator == ' ' && (len(line.Cells()) > 1 || places[1] < 0)
		if places[0] >= 0 && !isProse && (len(cells) > 1 || separator == ',') && !slices.ContainsFunc(cells, IsNumber) {
			r.separator, r.width, r.places, r.title = separator, len(cells), places, line.Text
			return true
		}
	}
	return false
}

// find returns the place of the cell with the best name that no other has, or -1.
func find(cells []string, names string) int {
	for name := range strings.FieldsSeq(names) {
		isNamed := func(cell string) bool {
			ok, _ := path.Match(name, notInName.ReplaceAllString(strings.ToLower(cell), ""))
			return ok
		}
		if i := slices.IndexFunc(cells, isNamed); i >= 0 && !slices.ContainsFunc(cells[i+1:], isNamed) {
			return i
		}
	}
	return -1
}

func (r *reader) row(line Line) Row {
	row := Row{Line: line, Title: r.title}
	first := !r.begun
	r.begun = r.begun || line.Text != r.title
	if r.width < 2 {
		return row
	}
	cells := split(line.Text, r.separator)
	if len(cells) == 1 && (r.places[0] == 0 || first) { // an entry alone; or the heading was a title with a comma
		return row
	}
	for i := slices.Max(r.places); i < len(cells); i++ { // a comment may follow the named cells
		if before, _, found := strings.Cut(" "+cells[i], " #"); found && IsComment(cells[i][len(before):]) {
			cells = append(cells[:i], strings.TrimSpace(before))
		}
	}
	row.Named = make([]string, len(r.places))
	for column, place := range r.places {
		if place >= 0 && place < len(cells) {
			row.Named[column] = cells[place]
		}
	}
	if len(cells) > r.width && strings.Join(cells[r.width:], "") != "" {
		row.Misfit = fmt.Errorf("the row has more cells than the heading's %d; put quotes around a cell that holds %q", r.width, r.separator)
	}
	return row
}

// IsNumber reports whether text is one or more digits.
func IsNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
