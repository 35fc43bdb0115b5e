package compat

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// lab runs the two binaries in a folder of its own.
type lab struct {
	*testing.T
	release, current string // the binaries
	dir              string
	env              []string
}

func newLab(t *testing.T) *lab {
	t.Helper()
	l := &lab{T: t, release: filepath.Join(latestRelease(), "netcrawl"), current: os.Getenv("NETCRAWL_CURRENT"), dir: t.TempDir()}
	if l.current == "" {
		t.Skip("needs the release's binary; run: make compat")
	}
	return l
}

// The folders of the releases, each with its source and its binary.
func firstRelease() string  { return os.Getenv("NETCRAWL_FIRST") }
func latestRelease() string { return os.Getenv("NETCRAWL_RELEASE") }

// eachRelease runs a test on each release that wrote a format of its own.
func eachRelease(t *testing.T, test func(*lab)) {
	for name, dir := range map[string]string{"first": firstRelease(), "latest": latestRelease()} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.release = filepath.Join(dir, "netcrawl")
			test(l)
		})
	}
}

func (l *lab) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

// command prepares a process that is killed when the test ends, or if it hangs.
func (l *lab) command(binary string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(l.Context(), 2*time.Minute)
	l.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir = l.dir
	cmd.Env = append([]string{"TMPDIR=" + l.dir}, l.env...)
	return cmd
}

// process is a running netcrawl.
type process struct {
	*exec.Cmd
	lab    *lab
	stdout bytes.Buffer
	stderr *bufio.Scanner
	log    strings.Builder // what has been read of stderr
}

func (l *lab) start(binary string, args ...string) *process {
	l.Helper()
	p := &process{Cmd: l.command(binary, args...), lab: l}
	p.Stdout = &p.stdout
	stderr, err := p.StderrPipe()
	l.check(err)
	p.stderr = bufio.NewScanner(stderr)
	l.check(p.Start())
	l.Cleanup(func() {
		_ = p.wait()
		if l.Failed() {
			l.Logf("%v:\n%s", p.Args, &p.log)
		}
	})
	return p
}

// await reads the log up to the next line that matches, and returns the submatches.
func (p *process) await(pattern string) []string {
	p.lab.Helper()
	re := regexp.MustCompile(pattern)
	for p.stderr.Scan() {
		fmt.Fprintln(&p.log, p.stderr.Text())
		if match := re.FindStringSubmatch(p.stderr.Text()); match != nil {
			return match
		}
	}
	p.lab.Fatalf("%v ended without logging %q", p.Args, pattern)
	return nil
}

func (p *process) wait() error {
	for p.stderr.Scan() {
		fmt.Fprintln(&p.log, p.stderr.Text())
	}
	return p.Wait()
}

// document is a JSON report. It has no struct, so that no key can be overlooked.
type document = map[string]any

// output waits for the process to succeed, and returns what it wrote.
func (p *process) output() []byte {
	p.lab.Helper()
	p.lab.check(p.wait())
	return p.stdout.Bytes()
}

func (p *process) report() document {
	p.lab.Helper()
	return p.lab.parse(p.output())
}

func (l *lab) parse(data []byte) document {
	l.Helper()
	var report document
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	l.check(decoder.Decode(&report))
	return report
}

// rounded drops a fraction's last digits, which depend on the order of a sum.
func rounded(value any) any {
	if number, ok := value.(json.Number); ok && strings.Contains(number.String(), ".") {
		x, _ := number.Float64()
		return float32(x)
	}
	return value
}

// wantAll fails unless got has every key and value of want. An object may have more keys.
func (l *lab) wantAll(path string, got, want any) {
	l.Helper()
	switch want := want.(type) {
	case document:
		object, ok := got.(document)
		if !ok {
			l.Fatalf("%s is %v, want an object", path, got)
		}
		for key, value := range want {
			if _, ok := object[key]; !ok {
				l.Fatalf("%s.%s is missing", path, key)
			}
			if key != "robustness" && key != "session_method" { // random draws, and prose
				l.wantAll(path+"."+key, object[key], value)
			}
		}
	case []any:
		list, ok := got.([]any)
		if !ok || len(list) != len(want) {
			l.Fatalf("%s is a %T of %d, want a list of %d", path, got, len(list), len(want))
		}
		for i := range want {
			l.wantAll(fmt.Sprintf("%s[%d]", path, i), list[i], want[i])
		}
	default:
		if rounded(got) != rounded(want) {
			l.Errorf("%s is %v, want %v", path, got, want)
		}
	}
}
