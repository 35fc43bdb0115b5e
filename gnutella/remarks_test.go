package gnutella

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/node"
)

func detailed(text string) *node.Remarks { return node.NewRemarks(text, "") }

// receive gives the crawler's visit a reply that arrives at once.
func receive(c *Protocol, reply string) *visit {
	v := c.begin(netip.MustParseAddrPort(self))
	v.take([]byte(reply))
	return v
}

func TestLiveSinceIsReadInAnyZoneOrNotAtAll(t *testing.T) {
	for value, want := range map[string]string{
		"Fri, 10 May 2024 13:48:56 +0200": "2024-05-10T11:48:56Z",
		"Thu, 9 May 2024 23:18:56 -0330":  "2024-05-10T02:48:56Z",
		"Fri, 10 May 2024 11:48:56 GMT":   "2024-05-10T11:48:56Z",
		"Fri, 10 May 2024 11:48:56 CEST":  "",
		"Fri, 31 Feb 2024 11:48:56 +0000": "",
		"Fri, 10 May 1024 11:48:56 +0000": "",
		"Fri, 10 May 9024 11:48:56 +0000": "",
		"yesterday":                       "",
		"":                                "",
	} {
		got := greeted(self, []byte(okLine+"Peers:\r\nx-live-since: "+value+"\r\n\r\n")).Result()
		if got.LiveSince.String() != want || got.Outcome != node.Crawled {
			t.Errorf("%q gave %q, %v", value, got.LiveSince, got.Outcome)
		}
	}
}

func TestAnyLiveSinceSurvivesItsSpelling(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		want := node.UnixTime(dice.Uint32())
		value := want.Time().In(time.FixedZone("", 900*(dice.IntN(105)-48))).Format(time.RFC1123Z)
		if got := parseLiveSince([]byte(value)); got != want {
			t.Fatalf("%q gave %v", value, got)
		}
	}
}

func TestDetailIsOneBoundedLineOfValidText(t *testing.T) {
	for reply, want := range map[string]string{
		"GNUTELLA/0.6 409 Vendor code banned here \r\n\r\n":      "Vendor code banned here",
		"GNUTELLA/0.6 403 " + strings.Repeat("x", 999) + "\n\n":  strings.Repeat("x", maxDetail),
		"GNUTELLA/0.6 403\r\n\r\n":                               "",
		"GNUTELLA/0.6 200 Welcome\r\nPeers:\r\n\r\n":             "",
		"GNUTELLA OK\r\nA: b\r\n\r\n":                            "GNUTELLA OK",
		"\r\nSSH-2.0-OpenSSH_9.2\r\nInvalid SSH identification.": "SSH-2.0-OpenSSH_9.2",
		"\x15\x03\xff": "\x15\x03\uFFFD",
	} {
		if got := greeted(self, []byte(reply)).Result().Remarks.Get().Detail; got != want {
			t.Errorf("%q gave %q", reply, got)
		}
	}
}

func TestRememberedDetailsAreBounded(t *testing.T) {
	var s scratch
	for i := range 3 * maxDetails {
		if want := fmt.Sprint("Banned for ", i); s.detail([]byte(want)).Detail != want || len(s.details) > maxDetails {
			t.Fatalf("%s: wrong, or too many at %d", want, len(s.details))
		}
	}
}

func TestHeadersAreKeptOnlyIfAskedFor(t *testing.T) {
	reply := string(capture(t, "gtkg-503-x-try.bin"))
	c := newProtocol(false)
	got := receive(New("test/1", engine.Settings{KeepHeaders: true}), reply).Result().Remarks
	headers := maps.Collect(got.Headers.All())
	if len(headers) != 4 || headers["User-Agent"] != gtkg || headers["Remote-IP"] != "203.0.113.199" ||
		!strings.Contains(headers["X-Try-Ultrapeers"], ":7212, 203.0.113.211:") || got.Detail != "Too many ultra connections (1 max)" {
		t.Errorf("got %+v", got)
	}
	if got := receive(c, reply).Result().Remarks; got.Headers != "" {
		t.Errorf("unasked, got %+v", got)
	}
}

func TestOnlyANodeThatIsFullOrALeafIsBrowsedAfterRefusing(t *testing.T) {
	for status, want := range map[string]step{
		"503 Too many ultra connections (1 max)":  browse,
		"503 We're Leaves":                        browse,
		"503 Wrong Protocol":                      browse,
		"503":                                     browse,
		"204 Shielded leaf node (4 peers max)":    browse,
		"503 You are BANNED":                      done,
		"503 Refused":                             done,
		"403 Too frequent crawling":               done,
		"403 Gnet connections currently disabled": done,
		"409 Vendor code banned here":             done,
		"429 Banned for 5m 0s":                    done,
		"550 Hostile IP address banned":           done,
	} {
		v := receive(newProtocol(true), "GNUTELLA/0.6 "+status+"\r\n\r\n")
		step := v.step
		v.read(strings.NewReader(listHead + "Server: named\r\n\r\n" + string(hit(2, "a"))))
		r := v.Result()
		if step != want || r.Outcome.Status() != node.StatusProtocolError || want == browse && (len(r.Share.Files) != 2 || r.Agent != "named") {
			t.Errorf("%s: step %d, %+v", status, step, r)
		}
	}
}

func TestShareazasLateHeadersAreReadAsFarAsTheyHaveCome(t *testing.T) {
	const status, agent = "GNUTELLA/0.6 503 Wrong Protocol\r\n\r\n", "User-Agent: Shareaza 2.7\r\n"
	reply := status + agent + "Remote-IP: 192.0.2.9\r\n\r\nUser-Agent: no\r\n"
	for cut := len(status); cut <= len(reply); cut++ {
		want := ""
		if cut >= len(status+agent) {
			want = "Shareaza 2.7"
		}
		v := receive(newProtocol(false), reply[:cut])
		if r := v.Result(); v.step != done || r.Agent != want || r.Outcome != node.OtherNetwork || r.Remarks.Detail != "Wrong Protocol" {
			t.Errorf("%q gave %+v", reply[:cut], r)
		}
	}
	if r := greeted(self, []byte("GNUTELLA/0.6 503 Full\r\n\r\n"+agent)).Result(); r.Agent != "" {
		t.Errorf("what follows any other reply gave the agent %q", r.Agent)
	}
}
