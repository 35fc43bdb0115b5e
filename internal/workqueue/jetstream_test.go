package workqueue

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
)

// fakeServer greets one client as a server of the given version, and answers only its pings.
func fakeServer(t *testing.T, release string) (url string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		fmt.Fprintf(conn, `INFO {"version":%q,"proto":1,"headers":true,"jetstream":true,"max_payload":1048576}`+"\r\n", release)
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if lines.Text() == "PING" {
				fmt.Fprint(conn, "PONG\r\n")
			}
		}
	}()
	return "nats://" + listener.Addr().String()
}

func TestOldServerIsRefusedWithTheVersionNeeded(t *testing.T) {
	t.Parallel()
	expectRefusal(t, Server{URL: fakeServer(t, "2.9.10")}, "version 2.9.10; netcrawl needs nats-server 2.10 or newer")
	for release, want := range map[string]bool{"1.14.0": true, "2.2.0": true, "2.10.0-beta.1": false, "2.100.1": false, "3.0.0": false, "": false} {
		if predatesMetadata(release) != want {
			t.Errorf("is %q too old? want %v", release, want)
		}
	}
}

func TestLeafNodeReachesItsHubByDomain(t *testing.T) {
	t.Parallel()
	hub := startServer(t, `jetstream { domain: hub }, leafnodes { listen: "127.0.0.1:-1" }`)
	status, err := hub.Varz(nil)
	check(t, err)
	leaf := startServer(t, fmt.Sprintf(`leafnodes { remotes [{url: "nats://127.0.0.1:%d"}] }`, status.LeafNode.Port))
	viaLeaf := Server{URL: leaf.ClientURL(), Domain: "hub"}
	// Nothing signals when the leaf has learnt its hub's subjects.
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		conn, err := viaLeaf.Connect(t.Context(), zerolog.Nop())
		if err == nil {
			conn.Close()
			break
		}
		if time.Since(start) > patience {
			t.Fatal(err)
		}
	}

	expectRefusal(t, Server{URL: leaf.ClientURL()}, "name its hub's domain with Server.Domain")
	expectRefusal(t, Server{URL: leaf.ClientURL(), Domain: "other"}, `no JetStream answers in the domain "other"`)
	expectRefusal(t, Server{URL: leaf.ClientURL(), Domain: "a.*"}, "is not a JetStream domain")
	expectWork(t, Server{URL: hub.ClientURL()}, viaLeaf, "x")
	coordinator := dial(t, viaLeaf)
	if got := coordinator.flags(); !strings.HasSuffix(got, " --js-domain hub") {
		t.Errorf("workers are to be started with %s", got)
	}
	expectWork(t, viaLeaf, viaLeaf, "")
}

func TestAccountWithoutJetStreamIsNamed(t *testing.T) {
	t.Parallel()
	s := startServer(t, "jetstream {}\naccounts { A { users [{user: u, password: p}] } }")
	expectRefusal(t, Server{URL: s.ClientURL(), User: "u", Password: "p"}, "not enabled for this user's account")
}
