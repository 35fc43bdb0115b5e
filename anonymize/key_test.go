package anonymize

import (
	"math"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/node"
)

// A second implementation, on Python's hmac and hashlib, gave these values.
func TestAKeyGivesTheSamePseudonymsInEveryRelease(t *testing.T) {
	key := testKey()
	got := []string{key.addr(netip.MustParseAddrPort("192.0.2.1:6346")).String(), key.tag("file", "a.mp3"), key.hash(node.SHA1{1}).String(), key.id()}
	if want := "[100::40c3:165b:380f:32e6]:3786 612af4a7a9ca2dd7 FICKFCZYXEB7CRYCYM23OEZV2JO7USKB ba4feb418c88287a"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestEachPortOfAnIPHasAPseudonymOfItsOwn(t *testing.T) {
	key, ip := testKey(), netip.MustParseAddr("192.0.2.1")
	first := key.addr(netip.AddrPortFrom(ip, 1))
	taken := map[uint16]bool{0: true}
	for port := range uint16(math.MaxUint16) {
		got := key.addr(netip.AddrPortFrom(ip, port+1))
		if got.Addr() != first.Addr() || taken[got.Port()] {
			t.Fatalf("port %d gives %v, and port 1 gives %v", port+1, got, first)
		}
		taken[got.Port()] = true
	}
}

func TestAPseudonymKeepsItsZoneAndFollowsItsKey(t *testing.T) {
	for _, spelt := range []string{"8.8.8.8:1", "10.0.0.1:1", "127.0.0.1:1", "[2a00::1]:1", "[fd00::1]:1", "[::1]:1"} {
		addr := netip.MustParseAddrPort(spelt)
		got := testKey().addr(addr)
		if !node.IsPseudonym(got.Addr()) || node.IsPseudonym(addr.Addr()) || audit.ZoneOf(got) != audit.ZoneOf(addr) || got.Addr() == NewKey().addr(addr).Addr() {
			t.Errorf("%v gives %v, in %v", addr, got, audit.ZoneOf(got))
		}
	}
}

func TestASavedKeyIsPrivateAndNeverReplaced(t *testing.T) {
	key, path := NewKey(), filepath.Join(t.TempDir(), "key")
	must(t, key.Save(path))
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode() != 0o600 || NewKey().Save(path) == nil {
		t.Errorf("the file has mode %v, or was replaced", info.Mode())
	}
	if read, err := ReadKey(path); err != nil || read.id() != key.id() {
		t.Errorf("another key was read: %v", err)
	}
}

func FuzzAKeyIsLongEnoughAndSurvivesAnEditor(f *testing.F) {
	for _, seed := range []string{"", "short\n", "just sixteen long", "a key that has\ntwo lines", strings.Repeat(" ", 40), strings.Repeat("x", 2*longestKey)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		read := func(text string) (Key, error) {
			path := filepath.Join(t.TempDir(), "key")
			must(t, os.WriteFile(path, []byte(text), 0o600))
			return ReadKey(path)
		}
		text = strings.NewReplacer("\uFEFF", "x", "\r", "x").Replace(strings.ToValidUTF8(text, "x"))
		key, err := read(text)
		if fits := len(strings.TrimSpace(text)) >= shortestKey && len(text) <= longestKey; fits != (err == nil) {
			t.Fatalf("%d bytes: %v", len(text), err)
		}
		for _, form := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
			saved, _ := form.NewEncoder().String(strings.ReplaceAll(text+"\n\n", "\n", "\r\n"))
			if edited, _ := read(saved); err == nil && len(saved) <= longestKey && edited.id() != key.id() {
				t.Errorf("saving it as %v changed the key", form)
			}
		}
	})
}
