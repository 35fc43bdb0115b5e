package listing

import (
	"io"
	"net/netip"
	"strconv"
	"time"

	"github.com/netcrawl/netcrawl/icmptrain"
)

// NewCSV writes a heading, then rows with dotted addresses and RFC 3339 times.
// A zero address is an empty cell.
func NewCSV(w io.Writer) *Lines {
	r := &readable{before: [...]string{"", ",", ",", ",", ",", ",", ",", ",", ",", ","}, end: "\n"}
	return &Lines{out: w, format: r.append, buf: []byte("time,probe_addr,reply_addr,class,type,code,ttl,rtt_us,flags,version\n")}
}

// NewJSON writes an object a line, with the columns of [NewCSV]. A zero address is null.
func NewJSON(w io.Writer) *Lines {
	r := &readable{quote: `"`, null: "null", end: "}\n", before: [...]string{
		`{"time":"`, `","probe_addr":`, `,"reply_addr":`, `,"class":"`, `","type":`,
		`,"code":`, `,"ttl":`, `,"rtt_us":`, `,"flags":`, `,"version":`,
	}}
	return &Lines{out: w, format: r.append}
}

// readable lays out a row. No value in one ever needs escaping.
type readable struct {
	before           [10]string
	quote, null, end string

	day  uint32
	date []byte // of day, up to the T
}

func (f *readable) append(dst []byte, records []icmptrain.Record) []byte {
	for i := range records {
		r := &records[i]
		dst = f.appendTime(append(dst, f.before[0]...), r)
		dst = f.appendAddr(append(dst, f.before[1]...), r.ProbeAddr())
		dst = f.appendAddr(append(dst, f.before[2]...), r.ReplyAddr())
		dst = append(append(dst, f.before[3]...), r.Class().String()...)
		for j, n := range [...]uint32{uint32(r.Type), uint32(r.Code), uint32(r.TTL), r.RTT, uint32(r.Flags), uint32(r.Version)} {
			dst = appendNumber(append(dst, f.before[4+j]...), n)
		}
		dst = append(dst, f.end...)
	}
	return dst
}

func (f *readable) appendTime(dst []byte, r *icmptrain.Record) []byte {
	const secondsPerDay = 24 * 60 * 60
	if day := r.Time / secondsPerDay; day != f.day || f.date == nil {
		f.day = day
		f.date = r.Timestamp().AppendFormat(f.date[:0], time.DateOnly+"T")
	}
	h, m, s := byte(r.Time/3600%24), byte(r.Time/60%60), byte(r.Time%60)
	return append(append(dst, f.date...), '0'+h/10, '0'+h%10, ':', '0'+m/10, '0'+m%10, ':', '0'+s/10, '0'+s%10, 'Z')
}

func (f *readable) appendAddr(dst []byte, ip netip.Addr) []byte {
	if ip == netip.IPv4Unspecified() {
		return append(dst, f.null...)
	}
	return append(ip.AppendTo(append(dst, f.quote...)), f.quote...)
}

func appendNumber(dst []byte, n uint32) []byte {
	if n < 10 { // as most are
		return append(dst, '0'+byte(n))
	}
	return strconv.AppendUint(dst, uint64(n), 10)
}
