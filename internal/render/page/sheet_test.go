package page

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"math"
	"regexp"
	"strings"
	"testing"
)

// sheet draws one bar of 2, with s in every string.
func sheet(t *testing.T, s string, low, high float64) string {
	t.Helper()
	bars := Bars{[]Bar{{Heading: s, Label: s, Text: s, Value: 2, Low: low, High: high}}}
	var svg bytes.Buffer
	sheet := Sheet{Title: s, Subtitle: s, Warning: s, Footer: [2]string{s, s}, Note: s, Panels: []Panel{{s, bars}}}
	if err := cmp.Or(sheet.Write(&svg), xml.Unmarshal(svg.Bytes(), new(struct{}))); err != nil {
		t.Fatal(err)
	}
	return svg.String()
}

func TestASheetsStringsNeverBecomeMarkup(t *testing.T) {
	if svg := sheet(t, hostile+"]]>&", 0, 0); strings.Count(svg, "<") != strings.Count(sheet(t, "x", 0, 0), "<") {
		t.Errorf("a string changed the structure of\n%s", svg)
	}
}

func TestAWhiskerSpansItsRangeOnAScaleThatHoldsIt(t *testing.T) {
	svg := sheet(t, "x", 1, 4)
	if !strings.Contains(svg, `width="50.00%"`) || !strings.Contains(svg, `x1="25.00%" x2="100.00%"`) {
		t.Errorf("the bar or its whisker is misplaced in\n%s", svg)
	}
	for _, r := range [][2]float64{{2, 2}, {3, 1}, {1, math.NaN()}, {1, math.Inf(1)}} {
		if svg := sheet(t, "x", r[0], r[1]); regexp.MustCompile(`class="whisker"|NaN|Inf`).MatchString(svg) {
			t.Errorf("%v was drawn in\n%s", r, svg)
		}
	}
}

func TestASheetsStyleIsPlainEnoughForSVGEditors(t *testing.T) {
	if found := regexp.MustCompile(`var\(|light-dark|--\w`).FindString(string(plainStyle(chartCSS + plotCSS))); found != "" {
		t.Errorf("the style uses %s", found)
	}
}
