package web

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/cli/internal/command"
)

// readList returns a list's jobs as "DOMAIN=START,START...", and its warnings.
func readList(t *testing.T, content string) (jobs, warnings string, err error) {
	t.Helper()
	var log strings.Builder
	var list startList
	err = list.read(t.Context(), &command.Env{Stdin: strings.NewReader(content), Log: zerolog.New(&log)}, "-")
	var words []string
	for _, job := range list.jobs {
		words = append(words, job.Domain+"="+strings.Join(job.Start, "|"))
	}
	return strings.Join(words, " "), log.String(), err
}

func TestListsAreReadAsTheyArePublished(t *testing.T) {
	const both = "a.test=/ b.test=/"
	for content, want := range map[string]string{
		"a.test\nb.test\na.test":   both,
		"1,a.test\r\n2,b.test\r\n": both,
		"\ufeff\"Rank\";\"Domain\"\n\n# top\n\"1.000\";\"A.TEST\"\n2;b.test": both,
		"GlobalRank,TldRank,Domain,TLD\n1,1,a.test,test\n2,2,b.test,test":    both,
		"2030-01-31T12:00:00\ta.test\n31.01.2030 b.test # new":               both,
		"origin,rank\nhttps://www.a.test,1000\nhttp://b.test/,1000":          "a.test=https://www.a.test/ b.test=http://b.test/",
		"https://a.test,1000":                                   "a.test=https://a.test/",
		"1,www.a.test\n2,a.test":                                "a.test=//www.a.test/|/",
		"http://a.test/x,y;z#f note\n2,\"http://b.test/x,y\",3": "a.test=http://a.test/x,y;z b.test=http://b.test/x,y",
		"1,127.0.0.1:81\n2,::1\n3,bücher.test":                  "127.0.0.1=//127.0.0.1:81/ ::1=/ xn--bcher-kva.test=/",
	} {
		if got, warnings, err := readList(t, content); got != want || warnings != "" || err != nil {
			t.Errorf("%q: %s, %s%v; want %s", content, got, warnings, err, want)
		}
	}
}

func TestTheHeadingNamesTheColumnOfSites(t *testing.T) {
	for name, want := range map[string]string{
		"sites-named-column.csv":   "widgets.example=https://widgets.example/ ejemplo.example=/ books.example=/",
		"sites-reversed-ranks.txt": "widgets.example=/ books.example=/",
	} {
		content, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		if got, warnings, err := readList(t, string(content)); got != want || warnings != "" || err != nil {
			t.Errorf("%s: %s, %s%v", name, got, warnings, err)
		}
	}
}

func TestAColumnOfSitesIsNotGuessed(t *testing.T) {
	if _, _, err := readList(t, "Firma,Portal\nShop.test,a.test"); !errors.Is(err, errWhichColumn) {
		t.Errorf("got %v", err)
	}
	for _, content := range []string{"1,J.Q. Widgets,4.1E7,a.test", "1,Widgets Co.Ltd,a.test", "Firma,Portal\nS.A.,a.test", "name,url\nShop.test,\nb,a.test", "name,status,links_to\na.test,indexed,b.test"} {
		if got, _, err := readList(t, content); got != "a.test=/" || err != nil {
			t.Errorf("%q: %s, %v", content, got, err)
		}
	}
}

func TestABadRowIsAWarningWithItsLine(t *testing.T) {
	for _, row := range []string{"2", "2,", "2,intranet", "2,a$b.test", "2,ftp://c.test/", "2,me@c.test", "2,#N/A", "2,domain"} {
		got, warnings, err := readList(t, "1,a.test\n"+row+"\n3,b.test")
		if got != "a.test=/ b.test=/" || strings.Count(warnings, "standard input, line 2: ") != 1 || err != nil {
			t.Errorf("%q: %s, %s%v", row, got, warnings, err)
		}
	}
}

func TestAListOfNothingIsAnErrorAfterAFewWarnings(t *testing.T) {
	_, warnings, err := readList(t, strings.Repeat("7\n", 100))
	if strings.Count(warnings, "\n") != maxRowWarnings+1 || !strings.Contains(warnings, "100 rows") || err == nil {
		t.Errorf("%s%v", warnings, err)
	}
}

func TestAnArchiveIsNotSearchedForDomains(t *testing.T) {
	if jobs, _, err := readList(t, "PK\x03\x04\x14\x00\x00\x00top-1m.csv\x01\nq.de\x02"); jobs != "" || err == nil || !strings.Contains(err.Error(), "unpack") {
		t.Errorf("%q and %v", jobs, err)
	}
}

func TestOneDomainsStartsAreLimited(t *testing.T) {
	for length, want := range map[int]int{4: maxListedStarts, 1024 - len("/"): maxListedBytes / 1024} {
		var rows strings.Builder
		for i := range want + 1 {
			fmt.Fprintf(&rows, "a.test/%0*d\n", length, i)
		}
		got, warnings, _ := readList(t, rows.String())
		if strings.Count(got, "/") != want || !strings.Contains(warnings, "takes no more") {
			t.Errorf("%d starts, and %s", strings.Count(got, "/"), warnings)
		}
	}
}

func FuzzAListGivesJobsOrAnError(f *testing.F) {
	f.Add("rank,domain\n1,a.test\n\"http://b.test/x,y\"\n[::1]:80/ x")
	f.Fuzz(func(t *testing.T, content string) {
		if jobs, _, err := readList(t, content); (jobs == "") != (err != nil) {
			t.Errorf("%q and %v", jobs, err)
		}
	})
}
