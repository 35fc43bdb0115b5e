package page

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// Legible is content that a terminal can show too: Sentences, Table or Bars.
type Legible interface {
	Content
	// spell returns whole lines, with paragraphs wrapped at width, or "" if there is nothing to show.
	spell(width int) string
}

// WriteText writes the report for a terminal. The figures and the notes come last, where they stay on the screen.
func (p *Page) WriteText(w io.Writer) error {
	blocks := []string{wrap(p.Warning, p.TextWidth), Sentences{p.Title, p.Subtitle}.spell(p.TextWidth)}
	for _, section := range p.Sections {
		blocks = append(blocks, section.spell(p.TextWidth))
	}
	blocks = append(blocks, spellFigures(p.Figures), Sentences(p.Notes).spell(p.TextWidth))
	if p.Failure != "" {
		blocks = append(blocks, wrap("This run failed: "+p.Failure, p.TextWidth))
	}
	out, gap := bufio.NewWriter(w), ""
	for _, block := range blocks {
		if block != "" {
			fmt.Fprint(out, gap, block)
			gap = "\n"
		}
	}
	return out.Flush()
}

func spellFigures(figures []Figure) string {
	table := text.NewTable("", ">", "")
	for _, f := range figures {
		table.Row(f.Label, f.Value, f.Detail)
	}
	return table.String()
}

func (s Section) spell(width int) string {
	var body string
	switch content, legible := s.Content.(Legible); {
	case s.PageOnly:
		return ""
	case s.InText != nil:
		body = s.InText.spell(width)
	case legible:
		body = content.spell(width)
	}
	if body == "" && s.Content != nil {
		return ""
	}
	return Sentences{s.Title, s.Caption}.spell(width) + body + wrap(s.method(""), width)
}

// method says what the section rests on. The scale may be empty.
func (s Section) method(scale string) string {
	var sentences []string
	for _, part := range [][2]string{{"Base", s.Base}, {"Scale", scale}, {"Approximate", s.Approximate}} {
		if part[1] != "" {
			sentences = append(sentences, part[0]+": "+part[1]+".")
		}
	}
	return strings.Join(sentences, " ")
}

// Sentences is prose, with a paragraph for each string that is not empty.
type Sentences []string

func (s Sentences) view() (view, error) { //nolint:unparam // Content has it so
	var v view
	for _, paragraph := range s {
		if paragraph != "" {
			v.Sentences = append(v.Sentences, paragraph)
		}
	}
	return v, nil
}

func (s Sentences) spell(width int) string {
	var b strings.Builder
	for _, paragraph := range s {
		b.WriteString(wrap(paragraph, width))
	}
	return b.String()
}

func (t Table) spell(int) string {
	if len(t.Rows) == 0 {
		return ""
	}
	table := text.NewTable(t.Headings...)
	for _, row := range t.Rows {
		table.Row(row...)
	}
	return table.String()
}

func (b Bars) spell(int) string {
	table := text.NewTable("", ">", ">")
	for _, row := range b.Rows {
		if row.Indent {
			row.Label = "  " + row.Label
		}
		table.Row(row.Label, cmp.Or(row.Text, figure(row.Value)), row.Share)
	}
	return table.String()
}

// wrap returns a paragraph as lines of at most width characters, or as one line if width is 0. It splits no word.
func wrap(paragraph string, width int) string {
	if paragraph == "" {
		return ""
	}
	var lines []string
	for word := range strings.SplitSeq(text.Terminal(paragraph), " ") {
		last := len(lines) - 1
		if last < 0 || width > 0 && utf8.RuneCountInString(lines[last]+" "+word) > width {
			lines = append(lines, word)
		} else {
			lines[last] += " " + word
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
