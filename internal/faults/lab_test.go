package faults

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/netcrawl/netcrawl/report"
)

// lab is three network namespaces in a row: the crawler's, a router's, and the nodes'.
type lab struct {
	t        *testing.T
	netcrawl string
	dir      string
	names    *strings.Replacer // from $crawler, $router and $nodes to the namespaces

	simulator    *exec.Cmd
	simulatorLog bytes.Buffer
	bootstrap    string

	losesPongs bool // now and then, and a node answers only one ping
}

// The simulator's nodes are in 127.1.0.0/16, and it listens only on the device
// called lo. So that range is routed like any other, and the nodes' veth gets that name.
const wiring = `
for ns in $crawler $router $nodes; do
	ip netns add $ns
	ip netns exec $ns sysctl -qw net.ipv4.conf.all.route_localnet=1 net.ipv4.conf.all.rp_filter=0 net.ipv4.conf.default.rp_filter=0
	ip -n $ns link set lo name loop up
	ip -n $ns addr del 127.0.0.1/8 dev loop
done
ip -n $crawler link add out type veth peer name in netns $router
ip -n $router link add out type veth peer name lo netns $nodes
ip -n $crawler addr add 10.9.1.1/24 dev out
ip -n $router addr add 10.9.1.2/24 dev in
ip -n $router addr add 10.9.2.2/24 dev out
ip -n $nodes addr add 10.9.2.1/24 dev lo
ip -n $nodes addr add 127.0.0.1/32 dev loop # for the GWebCache
ip -n $crawler link set out up
ip -n $router link set in up
ip -n $router link set out up
ip -n $nodes link set lo up
ip netns exec $router sysctl -qw net.ipv4.ip_forward=1
ip -n $router route add 127.1.0.0/16 via 10.9.2.1
ip -n $nodes route add local 127.1.0.0/16 dev lo
ip -n $nodes route add 10.9.1.0/24 via 10.9.2.2
ip netns exec $router nft 'add table ip lab; add chain ip lab way { type filter hook forward priority 0; }'
` + addRoute

const addRoute = "ip -n $crawler route add 127.1.0.0/16 via 10.9.1.2"

func newLab(t *testing.T, simulate ...string) *lab {
	t.Helper()
	l := &lab{t: t, netcrawl: os.Getenv("NETCRAWL"), dir: t.TempDir()}
	if l.netcrawl == "" {
		t.Skip(`run this with "make faults"`)
	}
	if out, err := exec.Command("unshare", "--net", "sh", "-c", "ip link add type veth && nft add table ip t").CombinedOutput(); err != nil {
		t.Skipf("this needs root, iproute2 and nftables: %v: %s", err, out)
	}
	t.Parallel()
	prefix := fmt.Sprintf("netcrawl-%x-", rand.Uint64())
	l.names = strings.NewReplacer("$crawler", prefix+"crawler", "$router", prefix+"router", "$nodes", prefix+"nodes")
	t.Cleanup(func() { l.shell("for ns in $crawler $router $nodes; do ip netns del $ns; done") })
	l.shell(wiring)

	l.simulator = l.command("$nodes", append([]string{"simulate", "--time", "10m", "--truth", "truth.json"}, simulate...)...)
	l.simulator.Stderr = &l.simulatorLog
	if l.bootstrap = l.start(l.simulator).next(); l.bootstrap == "" {
		_ = l.simulator.Wait()
		t.Fatal("the simulator did not start: ", &l.simulatorLog)
	}
	return l
}

func (l *lab) shell(script string) {
	if out, err := exec.Command("sh", "-ec", l.names.Replace(script)).CombinedOutput(); err != nil {
		l.t.Errorf("%v: %s", err, out)
	}
}

func (l *lab) command(namespace string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.t.Context(), "ip", append([]string{"netns", "exec", l.names.Replace(namespace), l.netcrawl}, args...)...)
	cmd.Dir = l.dir
	cmd.Env = append(cmd.Environ(), "XDG_STATE_HOME="+l.t.TempDir()) // so that no run waits for another's rests
	return cmd
}

type lines struct{ *bufio.Scanner }

func (s lines) next() string {
	s.Scan()
	return s.Text()
}

func (l *lab) start(cmd *exec.Cmd) lines {
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		l.t.Fatal(err)
	}
	l.t.Cleanup(func() { _ = cmd.Wait() })
	return lines{bufio.NewScanner(out)}
}

// node is what must not depend on the path.
type node struct {
	Addr, Agent, Status, Reason string
	Peers, Leaves               []string
	Files                       map[string]json.RawMessage
}

type outcome struct {
	nodes   []node
	summary report.Summary
	exit    int
}

// crawl calls fault, on a goroutine, once that many results are out.
func (l *lab) crawl(after int, fault func(), args ...string) (o outcome) {
	var log bytes.Buffer
	cmd := l.command("$crawler", append([]string{"crawl", "--format", "jsonl", "--db", "crawl.db", "--timeout", "5s", "--time", "5m"}, args...)...)
	cmd.Stderr = &log
	faulted := make(chan struct{})
	for out := l.start(cmd); out.Scan(); {
		var line struct {
			node
			Summary *report.Summary
		}
		if err := json.Unmarshal(out.Bytes(), &line); err != nil {
			l.t.Fatal(err)
		}
		if line.Summary != nil {
			o.summary = *line.Summary
		}
		if line.Addr == "" {
			continue
		}
		o.nodes = append(o.nodes, line.node)
		if len(o.nodes) == after {
			go func() {
				defer close(faulted)
				fault()
			}()
			defer func() { <-faulted }()
		}
	}
	_ = cmd.Wait()
	o.exit = cmd.ProcessState.ExitCode()
	l.t.Logf("exit code %d after %.1f s, with the outages %v\n%s", o.exit, o.summary.Seconds, o.summary.Outages, &log)
	return o
}

// expectTruth lets nodes be untried only if the crawl failed.
func (l *lab) expectTruth(o outcome) {
	var truth struct{ Nodes []node }
	data, err := os.ReadFile(filepath.Join(l.dir, "truth.json"))
	if err != nil || json.Unmarshal(data, &truth) != nil {
		l.t.Fatal("cannot read the truth: ", err)
	}
	want := map[string]node{}
	for _, n := range truth.Nodes {
		want[n.Addr] = n
	}
	wrong := 0
	for _, n := range o.nodes {
		if l.losesPongs && n.Files["pong_count"] == nil {
			delete(want[n.Addr].Files, "pong_count")
		}
		if reflect.DeepEqual(n, want[n.Addr]) || n.Status == "untried" && o.exit != 0 || mayBeOurs(n, want[n.Addr]) {
			continue
		}
		wrong++
		if wrong <= 3 {
			l.t.Errorf("got  %s\nwant %s", n, want[n.Addr])
		}
	}
	if wrong > 0 || o.exit == 0 && len(o.nodes) != len(want) {
		l.t.Errorf("found %d of %d nodes, and %d are wrong", len(o.nodes), len(want), wrong)
	}
}

// mayBeOurs allows for a node that refuses every browse as too soon. If our trouble
// cut the first, the crawl cannot know that it did not cause the second's refusal.
func mayBeOurs(got, want node) bool {
	return string(want.Files["reason"]) == `"rate_limited"` && string(got.Files["reason"]) == `"local_limit"`
}

func (l *lab) expectNoneAskedTwice() {
	_ = l.simulator.Process.Signal(syscall.SIGINT)
	_ = l.simulator.Wait()
	if log := l.simulatorLog.String(); !strings.Contains(log, "repeats=0") {
		l.t.Error(log)
	}
}
