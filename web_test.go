package main

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	nats "github.com/nats-io/nats-server/v2/server"

	"github.com/netcrawl/netcrawl/internal/logtest"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/simweb"
)

// webLab is a simulated web, and the netcrawl processes that map it.
type webLab struct {
	*testing.T
	web  *simweb.Web
	dir  string
	jobs string // of a worker
}

// newWebLab serves that many domains, or NETCRAWL_TEST_DOMAINS, or a few hundred
// slow ones where time is short.
func newWebLab(t *testing.T, domains int) *webLab {
	t.Helper()
	if testing.Short() {
		return startWebLab(t, simweb.Config{Domains: 300, Seed: 1, Delay: 15 * time.Millisecond}, "4")
	}
	if n, err := strconv.Atoi(os.Getenv("NETCRAWL_TEST_DOMAINS")); err == nil {
		domains = n
	}
	return startWebLab(t, simweb.Config{Domains: domains, Seed: 1}, "16")
}

func startWebLab(t *testing.T, config simweb.Config, jobs string) *webLab {
	t.Helper()
	web, err := simweb.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = web.Close() })
	return &webLab{T: t, web: web, dir: t.TempDir(), jobs: jobs}
}

type webProcess struct {
	*exec.Cmd
	stdout bytes.Buffer
	log    logtest.Log
}

func (l *webLab) start(args ...string) *webProcess {
	return l.netcrawl(append([]string{"web"}, args...)...)
}

// netcrawl runs a command with the simulator as its proxy for every name.
func (l *webLab) netcrawl(args ...string) *webProcess {
	p := &webProcess{Cmd: exec.CommandContext(l.Context(), "netcrawl", args...)}
	proxy := "http://" + l.web.Addr().String()
	p.Env = []string{"HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy, "GORACE=atexit_sleep_ms=0"}
	p.Dir, p.Stdout, p.Stderr = l.dir, &p.stdout, &p.log
	l.check(p.Start())
	l.Cleanup(func() {
		if _ = p.Wait(); l.Failed() {
			l.Logf("%v:\n%s", p.Args, &p.log)
		}
	})
	return p
}

func (l *webLab) coordinate(command string, args ...string) *webProcess {
	return l.start(append([]string{command, "--db", "web.db", "--delay", "0", "--max-domains", "0", "--time", "5m", "--format", "json"}, args...)...)
}

// serve starts a coordinator on an IP that no outgoing connection takes its port from.
func (l *webLab) serve(args ...string) (_ *webProcess, addr string) {
	p := l.coordinate("serve", append(args, "--listen", "127.0.0.74:0", l.web.Start())...)
	return p, p.log.Await(l, `web work (\S+)\n`, 1)[1]
}

func (l *webLab) threeWorkers(server *webProcess, addr string) (workers [3]*webProcess) {
	for i := range workers {
		workers[i] = l.start("work", "--jobs", l.jobs, addr)
	}
	server.log.Await(l, "connected with", len(workers))
	return workers
}

func (l *webLab) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

// awaitMore waits until a further share of the web's pages has been served. The
// simulator has only a counter to tell it by.
func (l *webLab) awaitMore(share float64) {
	l.Helper()
	goal := float64(l.web.Stats().Pages)
	for site := range l.web.Truth() {
		goal += share * float64(site.Pages)
	}
	timeUp := time.After(2 * time.Minute)
	for poll := time.Tick(5 * time.Millisecond); float64(l.web.Stats().Pages) < goal; {
		select {
		case <-poll:
		case <-timeUp:
			l.Fatal("gave up waiting for pages")
		}
	}
}

// wantTruth waits for a coordinator, whose report must be the web's truth and no more.
func (l *webLab) wantTruth(p *webProcess) {
	l.Helper()
	l.check(p.Wait())
	var report struct {
		Domains []struct {
			Name   string
			Status webmap.Status
			Pages  int
		}
		Links []struct {
			From, To string
			Count    int
		}
		Summary struct{ Stage, Ended string }
	}
	l.check(json.Unmarshal(p.stdout.Bytes(), &report))
	got := map[string]*webmap.Summary{}
	for _, d := range report.Domains {
		got[d.Name] = &webmap.Summary{Domain: d.Name, Status: d.Status, Pages: d.Pages}
	}
	for _, link := range report.Links {
		got[link.From].Links = append(got[link.From].Links, webmap.Link{Domain: link.To, Count: link.Count})
	}
	for want := range l.web.Truth() {
		if !reflect.DeepEqual(got[want.Domain], &want) {
			l.Fatalf("got %+v, want %+v", got[want.Domain], want)
		}
		delete(got, want.Domain)
	}
	if len(got) > 0 || report.Summary.Stage != "saturation" || report.Summary.Ended != "complete" {
		l.Errorf("%d domains too many, and the summary is %+v", len(got), report.Summary)
	}
	if n := l.web.Stats().Forbidden; n > 0 {
		l.Errorf("%d requests broke robots.txt", n)
	}
}

func TestWebIsMappedExactlyByOneProcess(t *testing.T) {
	l := newWebLab(t, 2000)
	l.wantTruth(l.coordinate("map", l.web.Start()))
	if n := l.web.Stats().Repeats; n > 0 {
		t.Errorf("%d pages were fetched twice", n)
	}
}

func TestWebIsMappedExactlyByThreeWorkers(t *testing.T) {
	l := newWebLab(t, 2000)
	server, addr := l.serve()
	l.threeWorkers(server, addr)
	l.wantTruth(server)
}

func TestWebIsMappedExactlyThroughAKilledWorkerAKilledCoordinatorAndAFrozenWorker(t *testing.T) {
	l := newWebLab(t, 10_000)
	server, addr := l.serve()
	workers := l.threeWorkers(server, addr)

	l.awaitMore(0.1)
	l.check(workers[0].Process.Kill())
	server.log.Await(l, `WRN .*parted`, 1)

	l.awaitMore(0.1)
	l.check(server.Process.Kill())
	_ = server.Wait()
	server = l.coordinate("serve", "--listen", addr)
	server.log.Await(l, "connected with", 2)

	l.awaitMore(0.05)
	l.check(workers[1].Process.Signal(syscall.SIGSTOP))
	server.log.Await(l, `WRN .*no Pong`, 1)
	l.check(workers[1].Process.Signal(syscall.SIGCONT)) // it wakes with jobs that others now have
	l.wantTruth(server)
}

func TestWebMapReportsAtCtrlCAndCarriesOn(t *testing.T) {
	l := startWebLab(t, simweb.Config{Domains: 100, Seed: 2, Delay: 10 * time.Millisecond}, "")
	p := l.coordinate("map", "--jobs", "2", l.web.Start())
	l.awaitMore(0.1)
	l.check(p.Process.Signal(syscall.SIGINT))
	if _ = p.Wait(); p.ProcessState.ExitCode() != 130 || !strings.Contains(p.stdout.String(), `"ended": "interrupted"`) {
		t.Fatalf("%v, after %s", p.ProcessState, &p.stdout)
	}
	l.wantTruth(l.coordinate("map"))
}

func TestWebMapChargesNoSiteForTimeThatItWasStopped(t *testing.T) {
	t.Parallel()
	l := startWebLab(t, simweb.Config{Domains: 1}, "")
	asked := make(chan struct{})
	var first atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if first.CompareAndSwap(false, true) {
			close(asked)
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, "<html>")
	}))
	defer site.Close()
	p := l.coordinate("map", "--timeout", "3s", site.URL)
	<-asked
	l.check(p.Process.Signal(syscall.SIGSTOP))
	time.Sleep(5500 * time.Millisecond) // the stop is the fault
	l.check(p.Process.Signal(syscall.SIGCONT))
	if _ = p.Wait(); !strings.Contains(p.stdout.String(), `"status":"indexed","pages":1`) {
		t.Error(&p.stdout)
	}
}

func TestWebPolicyComesFromTheStartAndStaysWithTheFileButNotWithWorkers(t *testing.T) {
	l := startWebLab(t, simweb.Config{Domains: 1}, "")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }))
	defer site.Close()
	wantStatus := func(p *webProcess, status string) {
		t.Helper()
		if _ = p.Wait(); !strings.Contains(p.stdout.String(), `{"name":"127.0.0.1","status":"`+status) {
			t.Fatalf("%v did not give %s: %s", p.Args, status, &p.stdout)
		}
	}
	served := func(workerFlags ...string) *webProcess {
		server := l.coordinate("serve", "--listen", "127.0.0.1:0", "--rescan", "0")
		l.start(append([]string{"work", server.log.Await(l, `web work (\S+)\n`, 1)[1]}, workerFlags...)...)
		return server
	}
	wantStatus(l.coordinate("map", site.URL), "indexed")
	wantStatus(l.coordinate("map", "--rescan", "0"), "indexed")
	wantStatus(served(), "excluded")
	wantStatus(served("--allow", "loopback"), "indexed")
}

// The site's certificate is its own, and it links to the last of more denied
// ranges than a stream's metadata can hold.
func TestWebFlagsReachTheSiteHoweverItIsRead(t *testing.T) {
	const contact, lastDenied = "https://example.org/crawl", "127.1.70.78"
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.UserAgent(), " (+"+contact+")") || !strings.HasPrefix(r.RemoteAddr, "127.0.0.75:") {
			t.Errorf("%q came from %s", r.UserAgent(), r.RemoteAddr)
		}
		_, port, _ := net.SplitHostPort(r.Host)
		fmt.Fprintf(w, "<html><a href=http://%s:%s/>", lastDenied, port)
	}))
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	site.StartTLS()
	defer site.Close()
	var denied strings.Builder
	for i := range 9000 {
		fmt.Fprintf(&denied, "127.1.%d.%d\n", 2*i/256, 2*i%256)
	}
	manners := []string{"--lax-tls", "--contact", contact, "--deny", "@denied.txt"}
	source := []string{"--source", "127.0.0.75", "--allow", "loopback"}

	for name, run := range map[string]func(*webLab) *webProcess{
		"in one process": func(l *webLab) *webProcess {
			return l.coordinate("map", slices.Concat(manners, source, []string{site.URL})...)
		},
		"over MTIWP": func(l *webLab) *webProcess {
			server := l.coordinate("serve", "--listen", "127.0.0.1:0", site.URL)
			l.start(slices.Concat([]string{"work", server.log.Await(l, `web work (\S+)\n`, 1)[1]}, manners, source)...)
			return server
		},
		"over NATS": func(l *webLab) *webProcess {
			url := l.serveNATS()
			l.netcrawl(append([]string{"worker", "--nats", url}, source...)...)
			return l.coordinate("map", append([]string{"--nats", url, site.URL}, manners...)...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := startWebLab(t, simweb.Config{Domains: 1}, "")
			l.check(os.WriteFile(filepath.Join(l.dir, "denied.txt"), []byte(denied.String()), 0o600))
			p := run(l)
			l.check(p.Wait())
			for _, want := range []string{`"status":"indexed","detail":"note: read with --lax-tls`, `"` + lastDenied + `","status":"excluded"`} {
				if !strings.Contains(p.stdout.String(), want) {
					t.Errorf("no %s in %s", want, &p.stdout)
				}
			}
		})
	}
}

func (l *webLab) serveNATS() (url string) {
	broker, err := nats.NewServer(&nats.Options{Host: "127.0.0.1", Port: nats.RANDOM_PORT, JetStream: true, StoreDir: l.TempDir(), NoSigs: true})
	l.check(err)
	broker.Start()
	l.Cleanup(func() {
		broker.Shutdown()
		broker.WaitForShutdown()
	})
	if !broker.ReadyForConnections(time.Minute) {
		l.Fatal("the NATS server did not start")
	}
	return broker.ClientURL()
}

func TestWebServeAdmitsOnlyWorkersThatItsAuthoritySigned(t *testing.T) {
	l := startWebLab(t, simweb.Config{Domains: 20, Seed: 3}, "")
	l.selfSign("ours")
	l.selfSign("other")
	as := func(name string) []string {
		return []string{"--tls-cert", name + ".pem", "--tls-key", name + ".key", "--tls-ca", "ours.pem"}
	}
	server, addr := l.serve(as("ours")...)
	for _, flags := range [][]string{nil, as("other")} {
		if err := l.start(append([]string{"work", "--patience", "100ms", addr}, flags...)...).Wait(); err == nil || l.web.Stats().Requests > 0 {
			t.Errorf("a worker with %v was admitted", flags)
		}
	}
	l.check(l.start(append([]string{"work", addr}, as("ours")...)...).Wait())
	l.wantTruth(server)
}

// selfSign writes name.pem and name.key: a certificate that is its own authority.
func (l *webLab) selfSign(name string) {
	public, private, err := ed25519.GenerateKey(nil)
	l.check(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 74}}}
	template.Subject.CommonName = "netcrawl"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	l.check(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	l.check(err)
	for suffix, block := range map[string]*pem.Block{".pem": {Type: "CERTIFICATE", Bytes: certificate}, ".key": {Type: "PRIVATE KEY", Bytes: key}} {
		l.check(os.WriteFile(filepath.Join(l.dir, name+suffix), pem.EncodeToMemory(block), 0o600))
	}
}
