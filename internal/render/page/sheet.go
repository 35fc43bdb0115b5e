package page

import (
	"html/template"
	"io"
	"regexp"
	"strings"
)

// Sheet is an SVG file that shows bar charts side by side, in the reader's light or dark theme.
type Sheet struct {
	Warning         string // stands above the title
	Title, Subtitle string
	Note            string // stands opposite the title
	Panels          []Panel
	Footer          [2]string // its lines
}

// Panel is one chart of a Sheet.
type Panel struct {
	Title string
	Bars  Bars
}

// A sheet's layout, in pixels.
const (
	sheetWidth, sheetMargin    = 880, 28
	headerHeight, footerHeight = 118, 60
	rowHeight, headingHeight   = 27, 28
	labelsWidth                = 190 // on both sides of a bar together
)

type sheetView struct {
	*Sheet
	Style  template.CSS
	Height int
	Views  []panelView
}

type panelView struct {
	Title          string
	Left, BarWidth int
	Rows           []barView
}

// Write writes the file.
func (s *Sheet) Write(w io.Writer) error {
	v := sheetView{Sheet: s, Style: plainStyle(chartCSS)}
	for i, panel := range s.Panels {
		width := (sheetWidth - sheetMargin) / len(s.Panels)
		rows := panel.Bars.rows()
		top := headerHeight
		for j := range rows {
			if rows[j].Heading != "" {
				top += headingHeight
			}
			rows[j].Top = top
			top += rowHeight
		}
		v.Height = max(v.Height, top+footerHeight)
		v.Views = append(v.Views, panelView{panel.Title, sheetMargin + i*width, width - labelsWidth, rows})
	}
	return execute(w, "sheet", v)
}

// plainStyle spells each theme out, since SVG editors know neither CSS variables nor light-dark().
func plainStyle(css string) template.CSS {
	values := []string{"var(--colour)", "currentColor", "--colour", "color"}
	for _, variable := range regexp.MustCompile(`(--\w+): (light-dark\(.*\));`).FindAllStringSubmatch(pageCSS, -1) {
		values = append(values, "var("+variable[1]+")", variable[2])
	}
	plain := strings.NewReplacer(values...).Replace(css)
	shades := regexp.MustCompile(`light-dark\((#\w+), (#\w+)\)`)
	light := shades.ReplaceAllString(plain, "$1")
	dark := shades.ReplaceAllString(plain, "$2")
	return template.CSS(light + "@media (prefers-color-scheme: dark) {\n" + dark + "}")
}
