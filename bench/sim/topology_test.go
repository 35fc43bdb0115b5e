package sim_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/netcrawl/netcrawl/bench/sim"
)

// star returns an edge list that links node 0 to each of n others.
func star(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintln(&b, 0, i+1)
	}
	return b.String()
}

func TestGnutella2002HasItsPublishedSize(t *testing.T) {
	file, err := os.Open("../../../shared/data/p2p-Gnutella04.txt.gz")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("SNAP's p2p-Gnutella04 is not part of the repository")
	} else if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	nodes, ends := 0, 0
	for r := range start(t, sim.Config{Topology: file}).Truth(false) {
		nodes, ends = nodes+1, ends+len(r.Peers)
	}
	if nodes != 10_876 || ends != 2*39_994 {
		t.Errorf("%d nodes and %d links", nodes, ends/2)
	}
}

func TestEdgeListIsReadHoweverItWasWritten(t *testing.T) {
	want := map[string]int{"127.1.0.1": 1, "127.1.0.2": 2, "127.1.0.3": 1}
	for name, text := range map[string]string{
		"SNAP":            "# Directed graph\n# From\tTo\n7\t3\n3\t9\n",
		"a spreadsheet":   "\ufeffMy crawl of 2002\r\n\"source\";\"target\"\r\n\"7\";\"3\"\r\n;\r\n\"3\";\"9\"",
		"weights":         "% sym\n\n  7 3 0.5\n3, 9, -1e3 # heavy\n",
		"bare CR":         "7 3\r3 9\r",
		"UTF-16":          "\xff\xfe7\x00 \x003\x00\n\x003\x00 \x009\x00",
		"loops, repeats":  "5 5\n7 3\n3 7\n007 3\n3 03\n3 0\n",
		"huge labels":     "116374117927631468606 1\n1 116374117927631468607\n",
		"a dated title":   "A crawl of 2002\nfrom,to\n7,3\n3,9\n",
		"three digits":    "7,300,100\n300,900,5\n",
		"one column":      "\"7 3\"\n\"3 9\"\n",
		"our own crawl":   "10.0.0.1:1\t[::1]:1\n[::1]:1\t10.0.0.1:2\n",
		"our own web map": "a.test\tb.test\t4\nb.test\t127.0.0.1\t1\n",
		"names from R":    "source.id,target.id,weight\n7,3,1\n3,9,1\n",
		"named columns":   "weight,Target,Source\n1,3,7\n1,9,3\n",
		"unknown names":   "left,right\n7,3\n3,9\n",
		"a second island": "7 3\n3 9\n20 21\n",
	} {
		got := map[string]int{}
		for r := range start(t, sim.Config{Topology: iotest.OneByteReader(strings.NewReader(text))}).Truth(false) {
			got[r.Addr.Addr().String()] = len(r.Peers)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: degrees %v", name, got)
		}
	}
}

func TestEdgeListErrorNamesTheLine(t *testing.T) {
	for want, r := range map[string]io.Reader{
		`line 1: "-1 2" is not a link`: strings.NewReader("-1 2\n"),
		`line 2: "3" is not`:           strings.NewReader("1 2\n3\n"),
		`line 2: "c d" is not`:         strings.NewReader("a b\nc d\ne f\n"),
		`line 4: "1.5 2" is not`:       strings.NewReader("1 2\r\n\r\n# note\r\n1.5 2\r\n"),
		"line 2: unexpected EOF":       io.MultiReader(strings.NewReader("1 2\n3"), iotest.ErrReader(io.ErrUnexpectedEOF)),
		`1111" is not a link`:          strings.NewReader(strings.Repeat("1", 1<<17)),
	} {
		if _, err := sim.Start(sim.Config{Topology: r}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestADamagedLinkIsRefusedWhereverItStands(t *testing.T) {
	refused := func(text string, line int) {
		t.Helper()
		_, err := sim.Start(sim.Config{Topology: strings.NewReader(text)})
		if err == nil || !strings.Contains(err.Error(), fmt.Sprintf("topology line %d: ", line)) {
			t.Errorf("%q gave %v, want an error on line %d", text, err, line)
		}
	}
	for name, line := range map[string]int{"edges-thousands.csv": 3, "edges-bad-first-row.csv": 2} {
		text, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		refused(string(text), line)
	}
	refused("from,to\nNA,NA\n1,2", 2)
	refused("0,1\n1,200,2", 2)
	refused("index,left,right\n0,1,2", 2)
	refused("weight,from\n5,1", 2)
	refused("1,2,5\n3,,5", 2)

	random := rand.New(rand.NewPCG(1, 2))
	for _, damaged := range []string{
		`"1,200",2`, `2,"1,200"`, `"1 200",2`, "1,200;2", "2\t1,200", "1 200;2", "1,200 2", "1,200,300\t2", "1.200;2", "1\u00a0200;2",
		"n/a,1", "#N/A,1", "1,#REF!", "1,n/a", "-1,2", "1e3,2", "10.0.0.1:1\t2", "10.0.0.1\t10.0.0.2:1",
	} {
		for _, before := range []int{0, 1 + random.IntN(50)} {
			refused(star(before)+damaged+"\n"+star(3), before+1)
		}
	}
}
