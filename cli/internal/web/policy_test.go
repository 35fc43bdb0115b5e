package web

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/frontier/guard"
	"github.com/netcrawl/netcrawl/internal/logtest"
)

// paperNetwork has no sockets. Every site on it has one page, which links to
// loopback and to a private address.
type paperNetwork struct {
	mu      sync.Mutex
	dialled []string
}

func (*paperNetwork) lookup(_ context.Context, _, host string) (ips []netip.Addr, err error) {
	addresses := map[string]string{
		"public.test": "8.8.8.8", "loop.test": "127.0.0.1", "zero.test": "0.0.0.0", "lan.test": "10.0.0.1",
		"both.test": "127.0.0.1 8.8.8.8", "mapped.test": "::ffff:127.0.0.1", "special.test": "192.0.2.1", "localhost": "127.0.0.1",
	}
	for word := range strings.FieldsSeq(addresses[host]) {
		ips = append(ips, netip.MustParseAddr(word))
	}
	if ips == nil {
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return ips, nil
}

func (n *paperNetwork) dial(_ context.Context, _, address string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dialled = append(n.dialled, host)
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		_, _ = far.Read(make([]byte, 8192))
		_, _ = io.WriteString(far, "HTTP/1.0 200 OK\r\n\r\n<a href=http://127.0.0.9/><a href=http://10.0.0.9/>")
	}()
	return near, nil
}

// hosts returns the addresses that were dialled.
func (n *paperNetwork) hosts() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	slices.Sort(n.dialled)
	return strings.Join(slices.Compact(n.dialled), " ")
}

func parse(t *testing.T, c any, args string) {
	t.Helper()
	if _, err := kong.Must(c).Parse(strings.Fields(args)); err != nil {
		t.Fatal(err)
	}
}

func quietEnv(network guard.Network) *command.Env {
	return &command.Env{Stdout: io.Discard, Console: command.NewConsole(io.Discard), Log: zerolog.Nop(), Network: network}
}

// runMap runs "web map" on the paper network, and returns the addresses that it dialled.
func runMap(t *testing.T, db, args, list string) string {
	t.Helper()
	var (
		c       mapCommand
		network paperNetwork
	)
	parse(t, &c, "--db "+db+" --delay 0 "+args)
	e := quietEnv(guard.Network{Lookup: network.lookup, Dial: network.dial})
	e.Stdin = strings.NewReader(strings.ReplaceAll(list, " ", "\n"))
	if err := c.Run(t.Context(), e); err != nil && !strings.Contains(err.Error(), "no page could be read") {
		t.Fatal(err)
	}
	return network.hosts()
}

func withoutProxies(t *testing.T) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"} {
		t.Setenv(name, "")
	}
}

func TestOnlyTheUserOpensLocalAddressesToAPublicMap(t *testing.T) {
	withoutProxies(t)
	for _, c := range []struct{ args, list, dialled string }{
		{"public.test loop.test zero.test lan.test mapped.test special.test", "", "8.8.8.8"},
		{"both.test", "", "8.8.8.8"},
		{"8.8.8.8 loop.test", "", "8.8.8.8"},
		{"--allow public loop.test", "", ""},
		{"--allow 8.8.8.0/24 loop.test", "", ""},
		{"zero.test", "", ""},
		{"-", "public.test loop.test lan.test 127.0.0.1 10.0.0.1 localhost", "8.8.8.8"},
		{"-", "loop.test", ""},
		{"-", "localhost", ""},
		{"loop.test -", "public.test", "8.8.8.8"},

		{"public.test 127.0.0.1", "", "127.0.0.1 127.0.0.9 8.8.8.8"},
		{"public.test localhost", "", "127.0.0.1 127.0.0.9 8.8.8.8"},
		{"--allow private -", "public.test lan.test", "10.0.0.1 10.0.0.9 8.8.8.8"},
		// With nothing public, there is no stranger to keep out.
		{"lan.test absent.test", "", "10.0.0.1 10.0.0.9"},
		{"-", "http://127.0.0.1/", "127.0.0.1 127.0.0.9"},
	} {
		if got := runMap(t, filepath.Join(t.TempDir(), "web.db"), c.args, c.list); got != c.dialled {
			t.Errorf("%s with the list %q dialled %q, want %q", c.args, c.list, got, c.dialled)
		}
	}
}

func TestWhatANameOpenedClosesWhenTheMapGainsAPublicStart(t *testing.T) {
	withoutProxies(t)
	db := filepath.Join(t.TempDir(), "web.db")
	for _, run := range [][2]string{
		{"loop.test", "127.0.0.1 127.0.0.9"}, {"--rescan 0", "127.0.0.1 127.0.0.9"}, {"--rescan 0 public.test", "8.8.8.8"}, {"--rescan 0 loop.test", "8.8.8.8"},
	} {
		if got := runMap(t, db, run[0], ""); got != run[1] {
			t.Fatalf("%s dialled %q, want %q", run[0], got, run[1])
		}
	}
}

func TestAStartThatGoesToAProxyIsPublic(t *testing.T) {
	withoutProxies(t)
	t.Setenv("HTTP_PROXY", "http://proxy.test:1")
	t.Setenv("NO_PROXY", "loop.test")
	if got := runMap(t, filepath.Join(t.TempDir(), "web.db"), "http://public.test http://loop.test", ""); got != "proxy.test" {
		t.Errorf("dialled %q, want only the proxy", got)
	}
}

func TestANameThatAProxyMayResolveOpensNothingLocal(t *testing.T) {
	for _, variable := range []string{"HTTP_PROXY", "HTTPS_PROXY"} {
		withoutProxies(t)
		t.Setenv(variable, "http://proxy.test:1")
		if got := runMap(t, filepath.Join(t.TempDir(), "web.db"), "loop.test", ""); strings.Contains(got, "127.") {
			t.Errorf("with only %s, dialled %q", variable, got)
		}
	}
}

func TestANameOpensNothingLocalInALaterRun(t *testing.T) {
	withoutProxies(t)
	db := filepath.Join(t.TempDir(), "web.db")
	runMap(t, db, "10.0.0.1", "")
	if got := runMap(t, db, "--rescan 0 loop.test", ""); got != "10.0.0.1 10.0.0.9" {
		t.Errorf("dialled %q", got)
	}
}

func TestALocalHomeOfVersion1IsClosedUntilTheUserAllowsIt(t *testing.T) {
	withoutProxies(t)
	path := filepath.Join(t.TempDir(), "web.db")
	runMap(t, path, "public.test", "")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.Exec(`INSERT INTO policy VALUES ('home', 'loopback'), ('home', 'private'), ('home', '0.0.0.0/32'); PRAGMA user_version = 1`)
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	for _, run := range [][2]string{{"--rescan 0 zero.test", "8.8.8.8"}, {"--allow loopback", "127.0.0.9"}} {
		if got := runMap(t, path, run[0], ""); got != run[1] {
			t.Fatalf("%s dialled %q, want %q", run[0], got, run[1])
		}
	}
}

func TestADenialStaysWithTheMapUntilItIsLifted(t *testing.T) {
	withoutProxies(t)
	db := filepath.Join(t.TempDir(), "web.db")
	for _, run := range [][2]string{
		{"--deny 127.0.0.8/30 127.0.0.1", "127.0.0.1"},
		{"--rescan 0 --allow 127.0.0.9", "127.0.0.1"},
		{"--undeny 127.0.0.8", ""},
		{"--undeny 127.0.0.9 --deny 127.0.0.9", ""},
		{"--undeny 127.0.0.9", "127.0.0.9"},
		{"--rescan 0", "127.0.0.1 127.0.0.9"},
	} {
		if got := runMap(t, db, run[0], ""); got != run[1] {
			t.Fatalf("%s dialled %q, want %q", run[0], got, run[1])
		}
	}
}

// The coordinator's own resolver either knows the name, or leaves it to the worker.
func TestAMapsDenialReachesAWorkerThatWasNotGivenIt(t *testing.T) {
	withoutProxies(t)
	unknown := func(context.Context, string, string) ([]netip.Addr, error) { return nil, errors.New("no resolver") }
	for _, lookup := range []func(context.Context, string, string) ([]netip.Addr, error){new(paperNetwork).lookup, unknown} {
		db := filepath.Join(t.TempDir(), "web.db")
		runMap(t, db, "--deny 10.0.0.0/24 127.0.0.1", "")
		var (
			server  serveCommand
			worker  workCommand
			network paperNetwork
			log     logtest.Log
			serving sync.WaitGroup
		)
		parse(t, &server, "--db "+db+" --delay 0 --listen 127.0.0.1:0 --rescan 0 lan.test")
		serving.Go(func() {
			e := quietEnv(guard.Network{Lookup: lookup})
			e.Log = zerolog.New(&log)
			if err := server.Run(t.Context(), e); err != nil {
				t.Error(err)
			}
		})
		addr := log.Await(t, `web work ([\d.:]+)`, 1)[1]
		parse(t, &worker, "--allow loopback --allow private "+addr)
		err := worker.Run(t.Context(), quietEnv(guard.Network{Lookup: network.lookup, Dial: func(ctx context.Context, kind, to string) (net.Conn, error) {
			if to == addr {
				return guard.System().Dial(ctx, kind, to)
			}
			return network.dial(ctx, kind, to)
		}}))
		serving.Wait()
		if got := network.hosts(); err != nil || got != "127.0.0.1 127.0.0.9" {
			t.Errorf("the worker dialled %q, and ended with %v", got, err)
		}
	}
}

func TestServeScreensEachStartOfAJob(t *testing.T) {
	withoutProxies(t)
	policy := frontier.NewPolicy()
	policy.Deny(frontier.Range{Kind: frontier.Loopback})
	e := quietEnv(guard.Network{Lookup: new(paperNetwork).lookup})
	for job, want := range map[[2]string]bool{
		{"::1", "/"}: true, {"10.0.0.1", "/"}: false, {"both.test", "/"}: true, {"lan.test", "/"}: false, {"lan.test", "http://loop.test:81/a"}: true,
	} {
		if got := isDenied(t.Context(), e, policy, job[0], job[1]); got != want {
			t.Errorf("isDenied(%q) = %v", job, got)
		}
	}
}
