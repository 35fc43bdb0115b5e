package node

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// UnixTime is a time in whole seconds since 1970, in 4 bytes. Zero means unknown.
type UnixTime uint32

// UnixTimeOf returns zero for a time that it cannot hold: before 1970, or after February 2106.
func UnixTimeOf(t time.Time) UnixTime {
	if seconds := t.Unix(); seconds == int64(UnixTime(seconds)) {
		return UnixTime(seconds)
	}
	return 0
}

// Time returns t in UTC.
func (t UnixTime) Time() time.Time { return time.Unix(int64(t), 0).UTC() }

// String returns the time in RFC 3339, or "" if it is unknown.
func (t UnixTime) String() string {
	if t == 0 {
		return ""
	}
	return t.Time().Format(time.RFC3339)
}

// Remarks is what a node said in its own words: valid UTF-8, but a stranger's
// text. Results may share one, so it is never changed.
type Remarks struct {
	Detail  string  // the text of a refusal, or the start of a reply that is not Gnutella
	Headers Headers // of the handshake reply, if the crawl keeps them

	// PongAddr is the address that an IPv6 node gave as its own: its IPv4 one, if it has one.
	PongAddr netip.AddrPort
}

// NewRemarks returns nil if there is nothing to keep.
func NewRemarks(detail string, headers Headers) *Remarks {
	if detail == "" && headers == "" {
		return nil
	}
	return &Remarks{Detail: detail, Headers: headers}
}

// WithPongAddr returns a copy that has the address, or r itself if that is invalid.
func (r *Remarks) WithPongAddr(addr netip.AddrPort) *Remarks {
	if !addr.IsValid() {
		return r
	}
	remarks := r.Get()
	remarks.PongAddr = addr
	return &remarks
}

// Get returns the remarks, which are empty if r is nil.
func (r *Remarks) Get() Remarks {
	if r == nil {
		return Remarks{}
	}
	return *r
}

// Headers is the headers of a reply, in order, as lines of "name:value". No name
// is there twice. A [HeaderList] makes one, and in JSON it is an object.
type Headers string

// All yields each name and its value.
func (h Headers) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(string(h)) {
			name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
			if !yield(name, value) {
				return
			}
		}
	}
}

// AppendJSON appends the headers as an object, with every hidden character escaped.
func (h Headers) AppendJSON(b []byte) []byte {
	b = append(b, '{')
	separator := ""
	for name, value := range h.All() {
		b = text.AppendJSON(append(b, separator...), name)
		b = text.AppendJSON(append(b, ':'), value)
		separator = ","
	}
	return append(b, '}')
}

// Object returns the headers as the text of a JSON object, or "" if there are none.
func (h Headers) Object() string {
	if h == "" {
		return ""
	}
	return string(h.AppendJSON(nil))
}

// MarshalJSON implements json.Marshaler.
func (h Headers) MarshalJSON() ([]byte, error) { return h.AppendJSON(nil), nil }

// UnmarshalJSON reads an object in order, within the limits of a [HeaderList].
func (h *Headers) UnmarshalJSON(data []byte) error {
	errShape := errors.New("headers must be a JSON object of strings")
	decoder := json.NewDecoder(bytes.NewReader(data))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return errShape
	}
	var list HeaderList
	for decoder.More() {
		key, _ := decoder.Token()
		name, isName := key.(string)
		var value string
		if !isName || decoder.Decode(&value) != nil {
			return errShape
		}
		list.Add(name, value)
	}
	*h = list.Headers()
	return nil
}

// The limits of a [HeaderList]. Real replies stop near 25 lines and 8 KiB.
const (
	maxHeaderLines = 200
	maxHeaderBytes = 32 << 10
)

// HeaderList gathers the first 200 headers of a reply, up to 32 KiB of names
// and values. The zero value is empty.
type HeaderList struct {
	headers      []header
	lines, bytes int
}

type header struct{ name, value string }

// Add takes in one header. The value of a repeated name, in any letter case,
// joins the earlier one after a comma. One that passes the limit is cut.
func (l *HeaderList) Add(name, value string) {
	if l.lines == maxHeaderLines || name == "" || strings.ContainsAny(name, ":\n") {
		return
	}
	l.lines++
	name = strings.ToValidUTF8(name, "\uFFFD")
	value = strings.ToValidUTF8(strings.ReplaceAll(value, "\n", " "), "\uFFFD")
	const comma = ", "
	for i, earlier := range l.headers {
		if strings.EqualFold(earlier.name, name) {
			l.headers[i].value += l.fit(comma + value)
			return
		}
	}
	if l.bytes+len(name) <= maxHeaderBytes {
		l.headers = append(l.headers, header{l.fit(name), l.fit(value)})
	}
}

// fit counts and returns as many characters of s as there is room for.
func (l *HeaderList) fit(s string) string {
	n := min(len(s), maxHeaderBytes-l.bytes)
	for n < len(s) && !utf8.RuneStart(s[n]) {
		n--
	}
	l.bytes += n
	return s[:n]
}

// Headers returns what was gathered.
func (l *HeaderList) Headers() Headers {
	var b strings.Builder
	b.Grow(l.bytes + len(":\n")*len(l.headers))
	for _, h := range l.headers {
		for _, part := range [...]string{h.name, ":", h.value, "\n"} {
			b.WriteString(part)
		}
	}
	return Headers(b.String())
}
