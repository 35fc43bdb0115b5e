package main

import (
	"bufio"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/netcrawl/netcrawl/bench/sim"
)

const readerNodes = 50

// tidyOffline stands in for go mod tidy, which would ask a module proxy.
const tidyOffline = `sed -n '/^require/,$$p' "$$CLONE/go.mod" >>go.mod && cp "$$CLONE/go.sum" . && go mod edit -require github.com/netcrawl/netcrawl@v0.0.0`

// reader types a page's commands in an empty folder, with a simulated network in place of any real one.
type reader struct {
	t        *testing.T
	dir      string
	clone    string
	network  *sim.Network
	standIns []standIn
}

// standIn is what is typed in place of a part of a command.
type standIn struct {
	pattern *regexp.Regexp
	text    string
}

func newReader(t *testing.T) *reader {
	if testing.Short() {
		t.Skip("it takes long")
	}
	t.Parallel()
	r := &reader{t: t, dir: t.TempDir()}
	var err error
	r.clone, err = os.Getwd()
	r.check(err)
	r.network, err = sim.Start(sim.Config{Nodes: readerNodes})
	r.check(err)
	t.Cleanup(func() { r.network.Close() })
	url, cache, err := r.network.ServeWebCache("gnutella")
	r.check(err)
	t.Cleanup(func() { cache.Close() })

	r.standIn(` public$`, " "+url)
	r.standIn(`10\.0\.0\.5:6346`, r.network.Bootstrap().String())
	r.standIn(`(--listen|--public) \S+`, "$1 127.0.0.1:0")
	r.standIn(`^netcrawl bench .*`, "$0 --nodes 60 --repeats 1 --delay 20ms")
	r.standIn(`--sockets \S+`, "")
	r.standIn(`^netcrawl bench`, "$0 --sockets 5,20")
	r.standIn(`\$HOME/netcrawl`, `"$$CLONE"`)
	r.standIn(`^go mod tidy$`, tidyOffline)
	return r
}

func (r *reader) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *reader) standIn(pattern, text string) {
	r.standIns = append(r.standIns, standIn{regexp.MustCompile(pattern), text})
}

func (r *reader) save(name, content string) {
	r.check(os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600))
}

// follow saves a page's Go program, runs its indented lines, and returns what they printed.
func (r *reader) follow(page string) string {
	var printed strings.Builder
	for _, match := range regexp.MustCompile("(?m)^```(\\w*)\n((?s:.*?))^```|^    (.+)").FindAllStringSubmatch(page, -1) {
		language, block, line := match[1], match[2], match[3]
		switch {
		case language == "go":
			r.save("main.go", block)
		case language == "ini":
			_, started, _ := strings.Cut(block, "ExecStart=/usr/local/bin/")
			if started, _, _ = strings.Cut(started, "\n"); !strings.Contains(page, "\n    "+started+"\n") {
				r.t.Errorf("the service runs %q, which is not among the page's commands", started)
			}
		case strings.HasPrefix(line, "netcrawl monitor "):
			r.monitor(line)
		case line != "":
			command := r.command(line)
			var said strings.Builder
			command.Stdout, command.Stderr = &printed, &said
			if err := command.Run(); err != nil {
				r.t.Fatalf("%s: %v\n%s", line, err, &said)
			}
		}
	}
	return printed.String()
}

// command refuses a line that, after its stand-ins, could still lead off this machine.
func (r *reader) command(line string) *exec.Cmd {
	if _, err := exec.LookPath(strings.Fields(line)[0]); err != nil {
		r.t.Skip(err)
	}
	for _, s := range r.standIns {
		line = s.pattern.ReplaceAllString(line, s.text)
	}
	for _, place := range regexp.MustCompile(`\spublic\b|://[^/\s]+|[^\s/]*:\d+`).FindAllString(line, -1) {
		if addr, err := netip.ParseAddrPort(strings.TrimPrefix(place, "://")); err != nil || !addr.Addr().IsLoopback() {
			r.t.Fatalf("%q has no stand-in, in: %s", place, line)
		}
	}
	command := exec.CommandContext(r.t.Context(), "sh", "-c", line)
	command.Dir = r.dir
	command.Env = append(os.Environ(), "CLONE="+r.clone, "XDG_STATE_HOME="+r.dir,
		"NETCRAWL_DENY=public,private", "GOPROXY=off", "no_proxy=*", "GORACE=atexit_sleep_ms=0")
	return command
}

// monitor runs one until it has crawled. With --time it is then stopped, as if that had
// passed. Otherwise it runs on, and its sites stand in for those at the manual's ports.
func (r *reader) monitor(line string) {
	command := r.command(line)
	command.Args[2] = "exec " + command.Args[2] // so that the signal reaches it
	stderr, err := command.StderrPipe()
	r.check(err)
	r.check(command.Start())
	r.t.Cleanup(func() { _ = command.Wait() })

	var log strings.Builder
	for lines := bufio.NewScanner(stderr); !strings.Contains(log.String(), "a crawl took"); {
		if !lines.Scan() {
			r.t.Fatalf("%s ended:\n%s", line, &log)
		}
		fmt.Fprintln(&log, lines.Text())
	}
	for port, announcement := range map[string]string{"9090": "serving ", "8080": "public site at "} {
		if site := regexp.MustCompile(announcement + `(http://[^/]+)`).FindStringSubmatch(log.String()); site != nil {
			r.standIn(`http://[^/]+:`+port+`\b`, site[1])
		}
	}
	if strings.Contains(line, "--time ") {
		r.check(command.Process.Signal(syscall.SIGTERM))
		_, err := io.Copy(io.Discard, stderr)
		r.check(err)
	}
}
