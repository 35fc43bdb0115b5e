package geo

import (
	"context"
	"net/netip"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/netcrawl/netcrawl/report/stats"
)

func TestCountryAndASFilesAddUp(t *testing.T) {
	d, err := Open([]string{"testdata/country.mmdb", "testdata/asn.mmdb"})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	for ip, want := range map[string]stats.Place{
		"203.0.113.1":   {Country: "IS", ASN: 64496, ASName: "Example"},
		"203.0.113.2":   {Country: "IS", ASN: 64496, ASName: "Example"},
		"203.0.113.200": {Country: "IS"},
		"192.0.2.1":     {},
		"2001:db8::1":   {},
	} {
		if got := d.Find(netip.MustParseAddr(ip)); got != want || d.Err() != nil {
			t.Errorf("%s: got %+v, %v", ip, got, d.Err())
		}
	}
}

func TestAFlatCountryCodeIsReadAndAFileThatAddsNothingIsNamed(t *testing.T) {
	d, err := Open([]string{"testdata/unknown.mmdb", "testdata/flat.mmdb", "testdata/asn.mmdb"})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	if got := d.Find(netip.MustParseAddr("203.0.113.200")); got != (stats.Place{Country: "IS"}) || d.Err() != nil {
		t.Errorf("got %+v, %v", got, d.Err())
	}
	want := []string{
		"testdata/unknown.mmdb added nothing: its records for these nodes have no " + knownFields,
		"testdata/asn.mmdb has none of the nodes' addresses, so it added nothing",
	}
	if got := d.Warnings(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFileOfAnotherShapeIsAnError(t *testing.T) {
	if _, err := Open([]string{"geo_test.go"}); err == nil {
		t.Error("a Go file was opened")
	}
	d, err := Open([]string{"testdata/odd.mmdb"})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	if d.Find(netip.MustParseAddr("203.0.113.1")); d.Err() == nil {
		t.Error("no error")
	}
}

func TestResolveIsConcurrentAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ips []netip.Addr
		for i := range 2 * 200 {
			ips = append(ips, netip.AddrFrom4([4]byte{192, 0, 2, byte(i / 2)}))
		}
		var lookups atomic.Int32
		lookUp := func(ctx context.Context, ip string) ([]string, error) {
			if lookups.Add(1); ip == "192.0.2.1" {
				return []string{"b.test.", "a.test."}, nil
			}
			<-ctx.Done()
			return nil, ctx.Err()
		}
		ctx, cancel := context.WithTimeout(t.Context(), lookupTimeout+time.Second)
		defer cancel()
		names, left := Resolve(ctx, lookUp, ips)
		if len(names) != 1 || names[netip.MustParseAddr("192.0.2.1")] != "a.test" || lookups.Load() != 2*lookupsAtOnce+1 || left != 200-lookupsAtOnce-1 {
			t.Errorf("got %v after %d lookups, with %d left", names, lookups.Load(), left)
		}
	})
}
