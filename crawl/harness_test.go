package crawl_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/textproto"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/netcrawl/netcrawl/bench/blocking"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/report"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// inVirtualTime runs f in a bubble, on one processor: on several, the race detector
// can crash on a bubble's timers (go.dev/issue/78156). So t must not be parallel.
func inVirtualTime(t *testing.T, f func(*testing.T)) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	synctest.Test(t, f)
}

// eachEngine runs the test on every I/O model.
func eachEngine(t *testing.T, test func(*testing.T, crawl.Config)) {
	t.Helper()
	for _, engine := range engines() {
		t.Run(engine.Traits().Name, func(t *testing.T) { test(t, testConfig(engine)) })
	}
}

// eachEngineAtOnce is eachEngine for a test that mostly waits.
func eachEngineAtOnce(t *testing.T, test func(*testing.T, crawl.Config)) {
	t.Helper()
	t.Parallel()
	var running sync.WaitGroup
	for _, engine := range engines() {
		running.Go(func() { t.Run(engine.Traits().Name, func(t *testing.T) { test(t, testConfig(engine)) }) })
	}
	running.Wait()
}

func engines() []crawl.Engine {
	return []crawl.Engine{crawl.Reactor{}, blocking.Goroutine, blocking.Thread}
}

func testConfig(engine crawl.Engine) crawl.Config {
	config := crawl.Config{
		Engine: engine, Policy: frontier.NewPolicy(), Agent: "test/1",
		Timeout: 20 * time.Second, Time: 2 * time.Minute, Sockets: 200, NoRest: true,
	}
	config.Policy.Allow(frontier.Range{Kind: frontier.Loopback})
	return config
}

// output is a crawl as a script reads it.
type output struct {
	Nodes   []outputNode
	Summary struct {
		Discovered, Answered, Links int
		Seconds                     float64
		Ended, Limit                string
		PeakSockets                 int `json:"peak_sockets"`
		Transports                  map[string]int
		Notes                       []string
		Classes                     map[string]struct{ Count int }
		Files                       json.RawMessage
	}
}

type outputNode struct {
	Addr                                   netip.AddrPort
	Agent, Status, Reason, Role, Transport string
	AgentFrom                              string `json:"agent_from"`
	Code                                   int
	Peers, Leaves                          []netip.AddrPort
	Files                                  struct {
		Status, Reason string
		Count          int
		Bytes          uint64
		PongCount      *int `json:"pong_count"`
	}
}

func (n outputNode) outcome() string { return strings.TrimSpace(n.Status + " " + n.Reason) }

func (o *output) node(t *testing.T, addr netip.AddrPort) outputNode {
	t.Helper()
	for _, n := range o.Nodes {
		if n.Addr == addr {
			return n
		}
	}
	t.Fatalf("%v is not in the report", addr)
	return outputNode{}
}

func (o *output) expect(t *testing.T, status string, count int) {
	t.Helper()
	if got := o.Summary.Classes[status].Count; got != count {
		t.Errorf("%d nodes are %s, want %d; all: %v", got, status, count, o.Summary.Classes)
	}
}

func decode(t *testing.T, record *report.Crawl) *output {
	t.Helper()
	var b bytes.Buffer
	o := new(output)
	if err := errors.Join(record.Write(&b, report.JSON), json.Unmarshal(b.Bytes(), o)); err != nil {
		t.Fatal(err)
	}
	return o
}

func crawlFrom(t *testing.T, config crawl.Config, seeds ...netip.AddrPort) *output {
	t.Helper()
	return crawlUntil(t.Context(), t, config, seeds...)
}

func crawlUntil(ctx context.Context, t *testing.T, config crawl.Config, seeds ...netip.AddrPort) *output {
	t.Helper()
	for _, seed := range seeds {
		config.Seeds = append(config.Seeds, []netip.AddrPort{seed})
	}
	record, err := crawl.Run(ctx, config)
	if err != nil && !errors.Is(err, crawl.ErrNoneCrawled) {
		t.Fatal(err)
	}
	return decode(t, record)
}

// overlay is a network of scripted nodes: node i is at 127.2.0.0 plus i.
type overlay struct {
	port     uint16
	listener *net.TCPListener

	mu       sync.Mutex
	contacts map[int]int
}

// call is one connection to a scripted node, whose request has been read.
type call struct {
	*net.TCPConn
	*overlay
	node   int
	browse bool
	agent  string
}

func newOverlay(t *testing.T, serve func(call)) *overlay {
	t.Helper()
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		return errors.Join(raw.Control(func(fd uintptr) { err = syscall.BindToDevice(int(fd), "lo") }), err)
	}}
	config.SetMultipathTCP(false) // which takes few socket options
	listener, err := config.Listen(t.Context(), "tcp4", "0.0.0.0:0")
	if err != nil {
		t.Fatal(err)
	}
	o := &overlay{port: uint16(listener.Addr().(*net.TCPAddr).Port), listener: listener.(*net.TCPListener), contacts: map[int]int{}}
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(t.Context(), func() { conn.Close() })()
				o.answer(conn.(*net.TCPConn), serve)
			})
		}
	})
	t.Cleanup(func() { listener.Close(); serving.Wait() })
	return o
}

func (o *overlay) answer(conn *net.TCPConn, serve func(call)) {
	request := textproto.NewReader(bufio.NewReader(conn))
	line, _ := request.ReadLine()
	headers, err := request.ReadMIMEHeader()
	if err != nil {
		return
	}
	ip := conn.LocalAddr().(*net.TCPAddr).IP.To4()
	c := call{conn, o, int(ip[2])<<8 | int(ip[3]), strings.HasPrefix(line, "GET "), headers.Get("User-Agent")}
	o.mu.Lock()
	o.contacts[c.node]++
	o.mu.Unlock()
	serve(c)
}

func (o *overlay) addr(node int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 2, byte(node >> 8), byte(node)}), o.port)
}

func (o *overlay) addrs(from, count int) []netip.AddrPort {
	addrs := make([]netip.AddrPort, count)
	for i := range addrs {
		addrs[i] = o.addr(from + i)
	}
	return addrs
}

func (o *overlay) contactsOf(node int) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.contacts[node]
}

func join(addrs []netip.AddrPort) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(addrs), "[]"), " ", ",")
}

func (c call) reply(peers ...netip.AddrPort) string {
	return fmt.Sprintf("GNUTELLA/0.6 200 OK\r\nUser-Agent: node/%d\r\nPeers: %s\r\n\r\n", c.node, join(peers))
}

func (c call) send(s string) bool {
	_, err := io.WriteString(c, s)
	return err == nil
}

// list answers with the given peers.
func (c call) list(peers ...netip.AddrPort) { c.send(c.reply(peers...)) }

// stall returns when the crawler hangs up.
func (c call) stall() { _, _ = io.Copy(io.Discard, c.TCPConn) }
