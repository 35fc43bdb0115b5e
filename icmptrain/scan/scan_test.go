package scan

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/icmptrain/tally"
)

func TestAScanOfAPipeWithNoWriterEndsWithItsContext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	check(t, syscall.Mkfifo(path, 0o600))
	scan := Scan{Inputs: []Input{{Path: path}}}
	check(t, scan.Check())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if damage, err := scan.Run(ctx, tally.New(nil)); len(damage) > 0 || !errors.Is(err, context.Canceled) {
		t.Errorf("damage %v, error %v", damage, err)
	}
	writer, err := os.OpenFile(path, os.O_WRONLY, 0) // lets the abandoned open return
	check(t, err)
	check(t, writer.Close())
}

// records has each kind of reply, from each address of a /24, over 100 seconds.
func records() []icmptrain.Record {
	all := make([]icmptrain.Record, 256*99)
	for i := range uint32(len(all)) {
		all[i] = icmptrain.Record{Version: 3, Type: [...]uint8{0, 0, 8, 3, 11}[i%5], Probe: 0xc6120000 + i%256, Time: 1000 + i%99}
	}
	return all
}

func TestFiltersMustAllHold(t *testing.T) {
	prefix := netip.MustParsePrefix("198.18.0.0/27")
	keep := Filter{new(int64(1010)), new(int64(1020)), []netip.Prefix{prefix}, []icmptrain.Class{icmptrain.Positive, icmptrain.Other}}.compile()
	want := slices.DeleteFunc(records(), func(r icmptrain.Record) bool {
		return r.Time < 1010 || r.Time > 1020 || !prefix.Contains(r.ProbeAddr()) || r.Type == 3 || r.Type == 8
	})
	if got := keep(records()); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("kept %d records, want %d", len(got), len(want))
	}
}

func FuzzAListOfSplitsReadsBack(f *testing.F) {
	for _, path := range []string{"a.bz2", "a:1+2", "with space", "new\nline", "tab\t", "#1", `"quoted`, "\xff", "7\ta"} {
		f.Add(path, uint32(1), uint32(2))
	}
	f.Fuzz(func(t *testing.T, path string, offset, length uint32) {
		_, _ = ReadSplits(strings.NewReader(path))
		in := Input{"/" + path[:min(len(path), 4096)], &icmptrain.Split{Offset: int64(offset), Length: int64(length)}}
		got, err := ReadSplits(strings.NewReader("\ufeff" + in.String() + "\r\n\r\n40\t" + in.String()))
		if err != nil || !reflect.DeepEqual(got, []Input{in, in}) {
			t.Fatalf("%v reads as %v, %v", in, got, err)
		}
	})
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
