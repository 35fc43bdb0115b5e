package listfile

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// readRows returns each row of a table of hosts as "NUMBER[CELLS]", or "NUMBER:TEXT" under no heading.
func readRows(list string) (rows []string, err error) {
	table := Table{
		Columns:  []string{"addr host*", "port"},
		HasEntry: func(line Line) bool { return strings.Contains(line.Text, ".test") },
		Titled:   true,
	}
	text, err := Open(strings.NewReader(list))
	if err != nil {
		return nil, err
	}
	err = table.Read(text, func(row Row) error {
		if row.Named == nil {
			rows = append(rows, fmt.Sprint(row.Number, ":", row.Text))
		} else {
			rows = append(rows, fmt.Sprintf("%d%v", row.Number, row.Named))
		}
		return row.Misfit
	})
	return rows, err
}

func TestAHeadingNamesTheColumns(t *testing.T) {
	for list, want := range map[string]string{
		"My list\nof today\na.test x":                "3:a.test x",
		"My list\nPort;Host Name\n1;a.test":          "3[a.test 1]",
		"sep=;\nhost;Addr\nb.test;a.test":            "3[a.test ]",
		"#port\t#host\n1\ta.test":                    "2[a.test 1]",
		"#port,host\n1,a.test":                       "2:1,a.test",
		"port   host\n1  a.test":                     "2[a.test 1]",
		"Host list\na.test b.test":                   "2:a.test b.test",
		"Ours, hosts\na.test":                        "2:a.test",
		"host1,host2\na.test,b.test":                 "2:a.test,b.test",
		"host,port\na.test,1 # one, two\nb.test,2,,": "2[a.test 1] 3[b.test 2]",
		"host,port\nnone,\nport,host\n1,a.test":      "2[none ] 4[a.test 1]",
		"x,host\n\"a\n\n# b\",a.test\nc,b.test":      "2[a.test ] 5[b.test ]",
	} {
		if rows, err := readRows(list); strings.Join(rows, " ") != want || err != nil {
			t.Errorf("%q gave %q, %v; want %s", list, rows, err, want)
		}
	}
}

func TestARowThatDoesNotFitItsHeadingIsRefusedByNumber(t *testing.T) {
	for _, row := range []string{"A, B,a.test", `"a,a.test`, `"a` + strings.Repeat("\n", maxCellLines+1) + `",a.test`, "#2 Lab,a.test", "a\x00,a.test"} {
		if rows, err := readRows("name,host\n" + row + "\nb,b.test"); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%q gave %q, %v", row, rows, err)
		}
	}
}

func TestATableReadsTheSameHoweverASpreadsheetSavedIt(t *testing.T) {
	notes := []string{"", "plain", "a, b; c\td", `say "host"`, "two\nlines", "x.test", "No. #5", "é"}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var list strings.Builder
		list.WriteString([]string{"", "\ufeff", "A title\n\n"}[random.IntN(3)])
		w := csv.NewWriter(&list)
		w.Comma, w.UseCRLF = rune(",;\t"[random.IntN(3)]), random.IntN(2) == 0
		order := random.Perm(3)
		var want []string
		for i := range 10 {
			cells := []string{fmt.Sprintf("h%d.test", i), fmt.Sprint(i), notes[random.IntN(len(notes))]}
			if i == 0 {
				cells = []string{"HOST", " Port", "Notes, if any"}
			} else {
				want = append(want, fmt.Sprint(cells[:2]))
			}
			if err := w.Write([]string{cells[order[0]], cells[order[1]], cells[order[2]]}); err != nil {
				t.Fatal(err)
			}
		}
		w.Flush()
		got, err := readRows(list.String())
		if err != nil || !slices.EqualFunc(got, want, strings.HasSuffix) {
			t.Fatalf("seed %d: %q gave %q, %v", seed, &list, got, err)
		}
	}
}

func FuzzNoEntryIsPassedOverInSilence(f *testing.F) {
	f.Add("Title\nport;host\n1;a.test\nb.test")
	f.Add("#a\t#host\r\"x\ny\"\ta.test # c")
	f.Fuzz(func(t *testing.T, list string) {
		rows, err := readRows(list)
		lines, _ := Read(strings.NewReader(list))
		if err != nil || strings.Contains(list, `"`) || strings.HasPrefix(list, "\x1f\x8b") { // lines may be joined, or packed
			return
		}
		for _, line := range lines {
			isIts := func(row string) bool { return strings.HasPrefix(row, fmt.Sprint(line.Number)) }
			if strings.Contains(line.Text, ".test") && !slices.ContainsFunc(rows, isIts) {
				t.Errorf("line %d is not among %q", line.Number, rows)
			}
		}
	})
}
