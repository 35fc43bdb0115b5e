package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/frontier/guard"
	"github.com/netcrawl/netcrawl/monitor/history"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

// These tests only make a policy. Nothing is dialled, and every name leads to loopback.
func paperEnv() *command.Env {
	return &command.Env{Console: command.NewConsole(io.Discard), Log: zerolog.Nop(), Network: guard.Network{
		Lookup: func(context.Context, string, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
		},
		Dial: func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed },
	}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// monitorAllows returns what a monitor would allow, on a file whose last run had the settings.
func monitorAllows(t *testing.T, last history.Settings, args string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "monitor.db")
	file, err := history.Open(path)
	must(t, err)
	_, err = file.Begin(1, last)
	must(t, errors.Join(err, file.Close()))
	var c monitorCommand
	_, err = kong.Must(&c).Parse(strings.Fields("--db " + path + " " + args))
	must(t, err)
	config, err := c.prepare(t.Context(), paperEnv())
	must(t, err)
	return fmt.Sprint(config.Crawl.Policy.Rules().Allow)
}

// resumeAllows is the same for a resumed crawl.
func resumeAllows(t *testing.T, last history.Settings) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "crawl.db")
	db, err := store.Open(path, false)
	must(t, err)
	record := report.New(node.NewIndex(), report.Options{})
	record.Begin(report.Origin{Started: time.Now(), Bootstrap: last.Bootstrap, Settings: engine.Settings{Allow: last.Allow, Inferred: last.Inferred}})
	must(t, errors.Join(db.Begin(record), db.Close()))
	db, err = store.Open(path, true)
	must(t, err)
	defer db.Close()
	policy := frontier.NewPolicy()
	must(t, new(crawlCommand).inheritPolicy(paperEnv(), policy, db, nil))
	return fmt.Sprint(policy.Rules().Allow)
}

func TestAFileDoesNotReopenWhatANameOpened(t *testing.T) {
	public, loopback, private := frontier.Range{Kind: frontier.Public}, frontier.Range{Kind: frontier.Loopback}, frontier.Range{Kind: frontier.Private}
	zero, lab := frontier.Range{Prefix: netip.MustParsePrefix("0.0.0.0/32")}, frontier.Range{Prefix: netip.MustParsePrefix("10.1.0.0/16")}
	type ranges = []frontier.Range
	for _, c := range []struct {
		starts          string
		allow, inferred ranges
		want            string
	}{
		// These files do not say what was inferred.
		{"8.8.8.8:1 http://dead.test/", ranges{loopback, private, public, zero, lab}, nil, "[public 10.1.0.0/16]"},
		{"localhost:1 dead.test:1", ranges{loopback, private, public}, nil, "[loopback public]"},
		{"8.8.8.8:1", ranges{private, public}, nil, "[private public]"},
		{"lab.test:1", ranges{private, zero}, nil, "[private]"},

		{"8.8.8.8:1 dead.test:1", ranges{private, public}, ranges{}, "[private public]"},
		{"lab.test:1", ranges{private}, ranges{private}, "[private]"},
	} {
		last := history.Settings{Bootstrap: strings.Fields(c.starts), Settings: engine.Settings{Allow: c.allow, Inferred: c.inferred}}
		if monitor, crawl := monitorAllows(t, last, "dead.test:1"), resumeAllows(t, last); monitor != c.want || crawl != c.want {
			t.Errorf("after %+v, a monitor allows %s and a crawl %s", c, monitor, crawl)
		}
	}
}

func TestOnlyTheUserOpensLoopbackToAPublicMonitor(t *testing.T) {
	for args, want := range map[string]string{
		"8.8.8.8:1 http://dead.test/ uhc:dead.test:1 0.0.0.0:1": "[public]",
		"--allow public dead.test:1":                            "[public]",
		"--allow public localhost:1":                            "[loopback public]",
		"dead.test:1":                                           "[loopback]",
	} {
		if got := monitorAllows(t, history.Settings{}, args); got != want {
			t.Errorf("%s allows %s, want %s", args, got, want)
		}
	}
}
