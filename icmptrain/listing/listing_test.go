package listing

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/netcrawl/netcrawl/icmptrain"
)

func randomRecords() []icmptrain.Record {
	r := rand.New(rand.NewPCG(1, 1))
	word := func() uint32 { return r.Uint32() >> (r.IntN(3) * 16) }
	records := make([]icmptrain.Record, 3000)
	for i := range records {
		records[i] = icmptrain.Record{
			Time: word(), RTT: word(), Probe: word(), Reply: word(),
			Version: 1 + uint8(i%3), Type: uint8(word()), Code: uint8(word()), Flags: uint8(word()), TTL: uint8(word()),
		}
	}
	return records
}

type writer interface {
	io.Closer
	Add([]icmptrain.Record) error
}

func write(t *testing.T, w writer, records []icmptrain.Record) {
	half := len(records) / 2
	if err := errors.Join(w.Add(records[:half]), w.Add(nil), w.Add(records[half:]), w.Close()); err != nil {
		t.Fatal(err)
	}
}

func TestCSVAndJSONAgreeWithTheStandardLibrary(t *testing.T) {
	records := randomRecords()
	var asCSV, asJSON bytes.Buffer
	write(t, NewCSV(&asCSV), records)
	write(t, NewJSON(&asJSON), records)
	rows, objects := strings.Split(asCSV.String(), "\n"), json.NewDecoder(&asJSON)
	for i, r := range records {
		type row struct {
			Time, Class                     string
			Probe                           string `json:"probe_addr"`
			Reply                           string `json:"reply_addr"`
			RTT                             uint32 `json:"rtt_us"`
			Type, Code, TTL, Flags, Version uint8
		}
		got, want := row{}, row{r.Timestamp().Format(time.RFC3339), r.Class().String(), "", "", r.RTT, r.Type, r.Code, r.TTL, r.Flags, r.Version}
		if r.Probe != 0 {
			want.Probe = r.ProbeAddr().String()
		}
		if r.Reply != 0 {
			want.Reply = r.ReplyAddr().String()
		}
		if err := objects.Decode(&got); err != nil || got != want {
			t.Fatalf("JSON: got %v, %v; want %v", got, err, want)
		}
		line := fmt.Sprintf("%s,%s,%s,%s,%d,%d,%d,%d,%d,%d", want.Time, want.Probe, want.Reply, want.Class, r.Type, r.Code, r.TTL, r.RTT, r.Flags, r.Version)
		if rows[i+1] != line {
			t.Fatalf("CSV: got %q, want %q", rows[i+1], line)
		}
	}
}

func TestParquetReadsBack(t *testing.T) {
	records := randomRecords()
	var file bytes.Buffer
	write(t, NewParquet(&file), records)
	rows, err := parquet.Read[parquetRow](bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil || len(rows) != len(records) {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	for i, row := range rows {
		got := icmptrain.Record{
			Time: uint32(row.Time / 1000), RTT: row.RTT, Probe: row.Probe, Reply: row.Reply,
			Version: uint8(row.Version), Type: uint8(row.Type), Code: uint8(row.Code), Flags: uint8(row.Flags), TTL: uint8(row.TTL),
		}
		if got != records[i] || row.Class != got.Class().String() {
			t.Fatalf("row %d is %+v, want %+v", i, row, records[i])
		}
	}
}

func TestLinesCostNoAllocation(t *testing.T) {
	key, _ := icmptrain.ParseFields(icmptrain.DefaultKeys)
	value, _ := icmptrain.ParseFields(icmptrain.DefaultValues)
	records := randomRecords()
	for name, w := range map[string]writer{
		"hadoop": NewHadoop(io.Discard, key, value), "table": NewTable(io.Discard, true), "csv": NewCSV(io.Discard), "jsonl": NewJSON(io.Discard),
	} {
		if n := testing.AllocsPerRun(5, func() { _ = w.Add(records) }); n > 0 {
			t.Errorf("%s: %v allocations a batch", name, n)
		}
	}
}

func TestTextStaysInItsCommentLine(t *testing.T) {
	var out bytes.Buffer
	table := NewTable(&out, true)
	table.Text(icmptrain.Text{Version: 3, Bytes: []byte("a\x1b[2J\rb")})
	table.Text(icmptrain.Text{Version: 3, Bytes: bytes.Repeat([]byte("x"), maxTextLine)})
	write(t, table, []icmptrain.Record{{Version: 3}})
	lines := strings.Split(out.String(), "\n")
	if len(lines) != 5 || !strings.HasPrefix(lines[2], "# TXT:\tx") || !strings.HasPrefix(lines[3], "0x") || strings.ContainsAny(lines[1], "\x1b\r") {
		t.Errorf("got %.40q", lines)
	}
}
