package listing

import (
	"encoding/hex"
	"io"
	"net/netip"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// maxTextLine is where a line of TEXT is broken, so that it cannot fill memory.
const maxTextLine = 64 << 10

// Table writes what print_datafile does, except that every line of TEXT is
// a whole comment line, with its control characters escaped.
type Table struct {
	Lines
	line []byte // TEXT that no newline has ended yet
}

// NewTable returns a Table that writes to w. With flags it has the column that -f adds.
func NewTable(w io.Writer, flags bool) *Table {
	heading := "#fsdb -F t reply_type\ttime_s\trtt_us\tttl\tprobe_addr\treply_addr"
	if flags {
		heading += "\tflags"
	}
	format := func(dst []byte, records []icmptrain.Record) []byte { return appendRows(dst, records, flags) }
	return &Table{Lines: Lines{out: w, format: format, buf: []byte(heading + "\n")}}
}

// Add writes records.
func (t *Table) Add(records []icmptrain.Record) error {
	t.EndInput()
	return t.Lines.Add(records)
}

// Text writes a TEXT record.
func (t *Table) Text(piece icmptrain.Text) {
	if piece.Version == 1 { // a whole message
		t.EndInput()
		defer t.EndInput()
	}
	for _, b := range piece.Bytes {
		if b == '\n' || len(t.line) == maxTextLine {
			t.endLine()
		}
		if b != '\n' {
			t.line = append(t.line, b)
		}
	}
}

// EndInput ends a line of TEXT that has no newline.
func (t *Table) EndInput() {
	if len(t.line) > 0 {
		t.endLine()
	}
}

func (t *Table) endLine() {
	t.buf = append(t.buf, "# TXT:\t"+text.Terminal(string(t.line))+"\n"...)
	t.line = t.line[:0]
	t.flush(flushAt)
}

func appendRows(dst []byte, records []icmptrain.Record, flags bool) []byte {
	for i := range records {
		r := &records[i]
		kind := []byte{r.Type, r.Code}
		if r.Version == 1 {
			kind = append(kind[:0], r.Type<<4|r.Code)
		}
		dst = hex.AppendEncode(append(dst, "0x"...), kind)
		dst = appendNumber(append(dst, '\t'), r.Time)
		dst = appendNumber(append(dst, '\t'), r.RTT)
		dst = appendNumber(append(dst, '\t'), uint32(r.TTL))
		dst = appendColumn(appendColumn(dst, r.ProbeAddr()), r.ReplyAddr())
		if flags && r.Version > 1 {
			dst = appendNumber(append(dst, '\t'), uint32(r.Flags))
		}
		dst = append(dst, '\n')
	}
	return dst
}

// appendColumn adds a TAB and ip, right-aligned in 16 columns.
func appendColumn(dst []byte, ip netip.Addr) []byte {
	const blank = "\t                "
	if ip == netip.IPv4Unspecified() {
		return append(dst, "\t        --------"...)
	}
	dotted := ip.AppendTo(make([]byte, 0, len(blank)))
	return append(append(dst, blank[:len(blank)-len(dotted)]...), dotted...)
}
