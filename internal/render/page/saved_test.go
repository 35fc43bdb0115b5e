package page

import (
	"encoding/base64"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/internal/render/page/browsertest"
)

// savedFiles returns the content of each file of that kind that the page offers.
func savedFiles(t *testing.T, p *Page, extension string) (files []string) {
	t.Helper()
	for _, e := range elements(t, render(t, p)) {
		attributes := map[string]string{}
		for _, a := range e.Attr {
			attributes[a.Key] = a.Val
		}
		if !strings.HasSuffix(attributes["download"], extension) {
			continue
		}
		_, encoded, _ := strings.Cut(attributes["href"], ",")
		content, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, string(content))
	}
	return files
}

func FuzzStringsStayTextInSavedFiles(f *testing.F) {
	for _, s := range []string{hostile, "]]>&", "=1+1", "a;@b", "\t-2", `"+3`, "\uffff"} {
		f.Add(s)
	}
	tag, formula := regexp.MustCompile(`</?(\w+)`), regexp.MustCompile(`(^|;)[\s"]*[-=+@]`)
	allowed := regexp.MustCompile(`^(svg|title|style|g|rect|circle|line|polyline|path|text)$`)
	f.Fuzz(func(t *testing.T, s string) {
		p := sample(t, s)
		pictures, tables := savedFiles(t, p, ".svg"), savedFiles(t, p, ".csv")
		if len(pictures) != 4 || len(tables) != 4 {
			t.Fatalf("4 charts gave %d pictures and %d tables", len(pictures), len(tables))
		}
		for i, svg := range pictures {
			if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil {
				t.Errorf("%v in\n%s", err, svg)
			}
			for _, match := range tag.FindAllStringSubmatch(svg, -1) {
				if !allowed.MatchString(match[1]) {
					t.Errorf("a picture holds %s", match[0])
				}
			}
			records, err := csv.NewReader(strings.NewReader(tables[i])).ReadAll()
			if err != nil {
				t.Fatal(err)
			}
			for _, record := range records {
				for _, cell := range record {
					if formula.MatchString(cell) {
						t.Errorf("%q is a formula", cell)
					}
				}
			}
		}
	})
}

func TestAChartsNumbersAreSavedUnrounded(t *testing.T) {
	steps := []Series{{"s", [][2]float64{{0, -1.23456789}, {0, 2}, Break(), {1e7, math.NaN()}}}}
	for want, content := range map[string]Content{
		"name,part,value,shown as,share\na,,1500,\"1,500\",50.0%\na,b,0.5,0.5,\n": Bars{[]Bar{Counted("a", 1500, 3000), {Label: "b", Value: 0.5, Indent: true}}},
		"series,x,y\ns,0,-1.23456789\ns,0,2\ns,10000000,\n":                       Lines{XLabel: "x", YLabel: "y", LogY: true, Series: steps},
		"series,x,y\ny,1970-01-01 00:01:00,1\ne,1970-01-01 00:00:05,\n": Lines{
			XLabel: "x", YLabel: "y", Clock: true, Series: []Series{{Points: [][2]float64{{60, 1}}}}, Events: Events{"e", []float64{5}},
		},
		"x,y\na,1234567\n":          Columns{XLabel: "x", YLabel: "y", Labels: []string{"a"}, Values: []float64{1234567}},
		"name,group,links\nn,g,7\n": Network{Groups: []string{"g"}, Nodes: []Node{{Label: "n", Links: 7}}},
	} {
		if got := strings.Join(savedFiles(t, only(content), ".csv"), ""); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestWhatIsSavedSaysOnceWhyItCannotBeTrusted(t *testing.T) {
	for _, alert := range []Page{{Warning: "Beware"}, {Failure: "Beware"}} {
		p := sample(t, "x")
		p.Warning, p.Failure = alert.Warning, alert.Failure
		p.Sections[0].Caption = alert.Warning
		for _, svg := range savedFiles(t, p, ".svg") {
			if n := strings.Count(svg, "Beware"); n != 1 {
				t.Errorf("a picture says so %d times:\n%s", n, svg)
			}
		}
		for _, table := range savedFiles(t, p, ".csv") {
			if !regexp.MustCompile(`^.*,warning\n(.*Beware\n)+$`).MatchString(table) {
				t.Errorf("a row lacks the warning:\n%s", table)
			}
		}
	}
}

func TestInABrowserEachChartIsSavedAndStandsAlone(t *testing.T) {
	p := sample(t, strings.Repeat("long name ", 3))
	p.Title, p.Warning = "The page", "Beware"
	for i := range p.Sections {
		p.Sections[i].Title, p.Sections[i].Caption = fmt.Sprint("Chart/", i), strings.Repeat("A wordy caption. ", 20)
	}
	p.Sections[4].Content.(Lines).Series[0].Name = strings.Repeat("a stranger's agent ", 20)
	b := browsertest.Open(t, render(t, p), browsertest.NoWebGL)
	if got := b.Save("chart-2.csv"); !strings.HasPrefix(got, "name,part,value") {
		t.Errorf("the numbers are\n%s", got)
	}
	var pictures strings.Builder
	for _, i := range []int{0, 2, 4, 5} {
		pictures.WriteString(b.Save(fmt.Sprintf("chart-%d.svg", i)))
	}
	b.ExpectNoProblems()

	// With none of the page's style, each has its colours and its words, and nothing sticks out.
	b = browsertest.Open(t, "<!doctype html><meta charset=utf-8>"+pictures.String(), browsertest.NoWebGL)
	b.Eval(`window.each = (test) => [...document.querySelectorAll(".sheet")].map(test)`)
	const all = "true,true,true,true"
	b.Expect(`each((svg) => ["Chart/", "A wordy", "Base: ", "Scale: ", "The page", "Beware"].every((words) => svg.textContent.includes(words)))`, all)
	b.Expect(`each((svg) => [...svg.querySelectorAll("*")].map((e) => getComputedStyle(e)).some((s) => [s.fill, s.stroke].includes("rgb(11, 111, 184)")))`, all)
	b.Expect(`each((svg) => [...svg.querySelectorAll("text, circle, rect")].every((e) => {
		const [inner, outer] = [e.getBoundingClientRect(), svg.getBoundingClientRect()];
		return inner.left >= outer.left - 1 && inner.right <= outer.right + 1 && inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
	}))`, all)
}
