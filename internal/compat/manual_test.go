package compat

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// aroundFragment makes a program of the statements in a manual.
const aroundFragment = `package main

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/report"
)

func main() {}

func _(ctx context.Context, addr netip.AddrPort) error {
%s}
`

// captures returns the first group of each match.
func captures(pattern string, text []byte) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
		found = append(found, string(match[1]))
	}
	return found
}

func TestTheManualsGoProgramsCompile(t *testing.T) {
	l := newLab(t)
	pages, err := filepath.Glob(filepath.Join(latestRelease(), "docs", "*.md"))
	l.check(err)
	var programs []string
	for _, page := range append(pages, filepath.Join(latestRelease(), "README.md")) {
		text, err := os.ReadFile(page)
		l.check(err)
		programs = append(programs, captures("(?s)```go\n(.*?)```", text)...)
	}
	if len(programs) == 0 {
		t.Fatal("the manual has no Go")
	}
	for _, program := range programs {
		if !strings.HasPrefix(program, "package ") {
			program = fmt.Sprintf(aroundFragment, program)
		}
		file := filepath.Join(t.TempDir(), "main.go")
		l.check(os.WriteFile(file, []byte(program), 0o600))
		if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", os.DevNull, file).CombinedOutput(); err != nil {
			t.Errorf("%v: %s\n%s", err, out, program)
		}
	}
}

// knows reports whether the current binary's command has the flag, even as a hidden one.
func (l *lab) knows(command, flag string) bool {
	said, _ := l.command(l.current, append(strings.Fields(command), "--help", flag)...).CombinedOutput()
	return !bytes.Contains(said, []byte("unknown flag"))
}

func TestCommandsAndFlagsHold(t *testing.T) {
	l := newLab(t)
	help := func(binary, command string) []byte {
		return l.start(binary, append(strings.Fields(command), "--help")...).output()
	}
	commands := captures(`(?m)^  ([a-z]+(?: [a-z]+)?)  `, help(l.release, ""))
	if !slices.Contains(commands, "web map") || l.knows("crawl", "--no-such-flag") {
		t.Fatalf("cannot tell what is missing; the commands are %q", commands)
	}
	withdrawn := map[string]bool{"bench --only": true, "bench --nats": true} // as CHANGELOG.md says
	for _, command := range commands {
		help(l.current, command)
		for _, flag := range captures(`(?m)^ {2,6}(?:-\w, )?(--[a-z0-9-]+)`, help(l.release, command)) {
			// Some flags go with one of a command's arguments.
			forms := map[string][]string{"simulate": {"simulate web", "simulate census"}, "demo": {"demo web", "demo monitor"}}[command]
			known := slices.ContainsFunc(append(forms, command), func(form string) bool { return l.knows(form, flag) })
			if !known && !withdrawn[command+" "+flag] {
				t.Errorf("%s has lost %s", command, flag)
			}
		}
	}
}

// keysOf adds the path of each key in a JSON value.
func keysOf(keys map[string]bool, path string, value any) {
	switch value := value.(type) {
	case document:
		for key, inner := range value {
			keys[path+"."+key] = true
			keysOf(keys, path+"."+key, inner)
		}
	case []any:
		for _, inner := range value {
			keysOf(keys, path, inner)
		}
	}
}

// The tests of files compare the reports of stored crawls, monitors and web maps.
func TestOtherJSONKeysHold(t *testing.T) {
	l := newLab(t)
	network := l.serveNetwork()
	l.start(l.release, "crawl", "--db", "a.db", "--max-nodes", "100", network).output()
	l.start(l.release, "crawl", "--db", "b.db", network).output()
	l.check(os.WriteFile(filepath.Join(l.dir, "census"), l.start(l.release, "simulate", "census", "--prefix", "198.18.0.0/22", "--rounds", "20").output(), 0o600))
	for _, command := range []string{
		"crawl --format json --keep-files --keep-headers " + network,
		"crawl --format jsonl --keep-files --keep-headers " + network,
		"monitor --format jsonl --time 3s --db BINARY.db " + network,
		"diff --format json a.db b.db",
		"census summary --format json census",
	} {
		keys := func(binary, name string) map[string]bool {
			documents := [][]byte{l.start(binary, strings.Fields(strings.ReplaceAll(command, "BINARY", name))...).output()}
			if strings.Contains(command, "jsonl") {
				documents = slices.Collect(bytes.Lines(documents[0]))
			}
			found := map[string]bool{}
			for _, d := range documents {
				keysOf(found, "", l.parse(d))
			}
			return found
		}
		got := keys(l.current, "current")
		for key := range keys(l.release, "release") {
			if !got[key] {
				t.Errorf("%s has lost the key %s", command, key)
			}
		}
	}
}
