package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestProgramInTheREADMEFindsTheTruthFromAnotherModule(t *testing.T) {
	r := newReader(t)
	_, section, _ := strings.Cut(readPage(t, "README.md"), "## From Go")
	section, _, _ = strings.Cut(section, "\n## ")
	printed := r.follow(section)

	want := []string{fmt.Sprintf("%d discovered, %[1]d answered\n", readerNodes)}
	for result := range r.network.Truth(false) {
		want = append(want, fmt.Sprintf("%v %v %q\n", result.Addr, result.Outcome, result.Agent))
	}
	slices.Sort(want)
	if got := slices.Sorted(strings.Lines(printed)); !slices.Equal(got, want) {
		t.Errorf("the %d lines differ from the truth's %d: %.300s", len(got), len(want), printed)
	}
}

func TestEachGuideDoesItsJob(t *testing.T) {
	// For each guide, patterns that must be in what it prints, and in the files that it leaves.
	outcomes := map[string]map[string]string{
		"public.md":      {"stdout": `(?m)^answered +50 +50 +0 +0 `, "monday.csv": `(?s)(,crawled,.*){50}`, "monday.html": `127\.1\.0\.50`},
		"lab.md":         {"lab.txt": `\.mp3`, "lab.gexf": `(?s)(<node .*){50}`, "lab.html": `127\.1\.0\.50`},
		"churn.md":       {"stdout": `(?m)^Nodes up +50 `, "sessions.csv": `^addr,start,.*\n(\[100::.+\n){50}$`, "shared.html": `(?i)anonymised`},
		"status-site.md": {"stdout": `(?s)"timeline".*\nnetcrawl_monitor_watching `},
		"measure.md":     {"stdout": `(?m)^ +20  reactor `, "results/results.html": `<polyline`},
		"protocol.md":    {"stdout": `mynode/1\.0`, "peers.html": `mynode/1\.0`},
	}
	guides, _ := filepath.Glob("docs/guides/*.md")
	if len(guides) != len(outcomes) {
		t.Fatalf("%d guides have an outcome, of %q", len(outcomes), guides)
	}
	for guide, patterns := range outcomes {
		t.Run(guide, func(t *testing.T) {
			r := newReader(t)
			r.standIn(`127\.0\.0\.1:7000`, servePeer(t))
			r.save("stdout", r.follow(readPage(t, filepath.Join("docs/guides", guide))))
			for name, pattern := range patterns {
				if got := readPage(t, filepath.Join(r.dir, name)); !regexp.MustCompile(pattern).MatchString(got) {
					t.Errorf("%s lacks %s: %.2000s", name, pattern, got)
				}
			}
		})
	}
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// servePeer starts a node of the protocol in examples/peers.
func servePeer(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.CopyN(io.Discard, conn, int64(len("PEERS\n")))
			fmt.Fprint(conn, "mynode/1.0\n\n")
			conn.Close()
		}
	}()
	return listener.Addr().String()
}
