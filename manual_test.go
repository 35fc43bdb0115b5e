package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/bench/sim"
)

// The program is built as a user's would be: in a module that can see no internal package.
func TestProgramInTheREADMEFindsTheTruthFromAnotherModule(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	t.Parallel()
	checkout, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	read := func(name string) string {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	const library = "github.com/netcrawl/netcrawl"
	module := t.TempDir()
	for name, content := range map[string]string{
		"main.go": regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(read("README.md"))[1],
		"go.sum":  read("go.sum"),
		"go.mod":  strings.Replace(read("go.mod"), library, "example.org/user", 1) + fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", library, checkout),
	} {
		if err := os.WriteFile(filepath.Join(module, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	network, err := sim.Start(sim.Config{Nodes: 2000})
	if err != nil {
		t.Fatal(err)
	}
	defer network.Close()

	program := exec.Command("go", "run", ".", network.Bootstrap().String())
	program.Dir, program.Stderr = module, os.Stderr
	printed, err := program.Output()
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"2000 discovered, 2000 answered\n"}
	for r := range network.Truth(false) {
		want = append(want, fmt.Sprintf("%v %v %q\n", r.Addr, r.Outcome, r.Agent))
	}
	slices.Sort(want)
	if got := slices.Sorted(strings.Lines(string(printed))); !slices.Equal(got, want) {
		t.Errorf("the %d lines differ from the truth's %d: %.300s", len(got), len(want), printed)
	}
}
