package store

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/report"
)

func TestALongBlockListIsKeptWholeButOutOfTheRowThatEachCommitUpdates(t *testing.T) {
	path := fixture(t, "")
	s, err := Open(path, true)
	if err != nil {
		t.Fatal(err)
	}
	for ip := netip.MustParseAddr("10.0.0.0"); len(s.Last.Deny) < 5000; ip = ip.Next() {
		s.Last.Deny = append(s.Last.Deny, frontier.Range{Prefix: netip.PrefixFrom(ip, 32)})
	}
	want := s.Last.Deny
	begin(t, s)
	var longest int
	if err := s.file.QueryRow(`SELECT max(length(settings)) FROM runs`).Scan(&longest); err != nil || longest > 1000 {
		t.Errorf("a row of runs has %d bytes of settings, %v", longest, err)
	}
	s.Close()

	record, err := Read(path, report.Options{})
	if err != nil || !slices.Equal(record.Run.Origin.Latest().Settings.Deny, want) {
		t.Errorf("a report lost ranges, or failed: %v", err)
	}
	s, err = Open(path, true)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if !slices.Equal(s.Last.Deny, want) {
		t.Errorf("a resumed crawl has %d ranges, want %d", len(s.Last.Deny), len(want))
	}
}
