package rows

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"unicode"
	"unicode/utf16"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/report/stats"
)

// Encoder writes nodes as JSON objects, without the fields that they lack.
type Encoder struct {
	w      *bufio.Writer
	fields []field
	keys   []string // each with what goes before it
	b      []byte
}

// NewEncoder returns an encoder that writes to w.
func NewEncoder(w *bufio.Writer) *Encoder {
	e := &Encoder{w: w, fields: pick(^Has(0), func(f field) int { return f.json })}
	before := "{" // no node lacks the first field
	for _, f := range e.fields {
		e.keys, before = append(e.keys, before+`"`+f.name+`":`), ","
	}
	return e
}

// Encode writes the node, with no line break.
func (e *Encoder) Encode(n *Node) {
	b := e.b[:0]
	for i := range e.fields {
		switch f, key := &e.fields[i], e.keys[i]; {
		case f.object != nil:
			_, _ = e.w.Write(b)
			f.object(e.w, key, n)
			b = b[:0]
		case f.text != nil:
			if value := f.text(n); value != "" {
				b = text.AppendJSON(append(b, key...), value)
			}
		case f.number != nil:
			if value, known := f.number(n); known {
				b = strconv.AppendUint(append(b, key...), value, 10)
			}
		case f.plain != nil:
			opened := append(append(b, key...), '"')
			if filled := f.plain(opened, n); len(filled) > len(opened) {
				b = filled
				b = append(b, '"')
			}
		default:
			opened := append(append(b, key...), `["`...)
			if filled := f.list(n).Append(opened, `","`); len(filled) > len(opened) {
				b = filled
				b = append(b, `"]`...)
			}
		}
	}
	b = append(b, '}')
	_, _ = e.w.Write(b)
	e.b = b
}

func writeHeaders(w *bufio.Writer, key string, n *Node) {
	if headers := n.Remarks.Get().Headers; headers != "" {
		_, _ = w.Write(headers.AppendJSON(append(w.AvailableBuffer(), key...)))
	}
}

// writeShare encodes the files one at a time, since a list may take 64 MiB.
func writeShare(w *bufio.Writer, key string, n *Node) {
	if n.Shared == nil {
		return
	}
	_, _ = w.WriteString(key)
	_, _ = w.Write(bytes.TrimSuffix(Compact(newShareEntry(n.Shared)), []byte("}")))
	before, after := `,"list":[`, "}"
	for _, file := range n.Files() {
		_, _ = w.WriteString(before)
		_, _ = w.Write(Compact(file))
		before, after = ",", "]}"
	}
	_, _ = w.WriteString(after)
}

// Indented encodes one of our own types, which hold nothing that can fail.
func Indented[T any](v T) []byte {
	encoded, _ := json.MarshalIndent(v, "", "  ")
	return inert(encoded)
}

// Compact is Indented, on one line.
func Compact[T any](v T) []byte {
	encoded, _ := json.Marshal(v)
	return inert(encoded)
}

// inert escapes the invisible characters that encoding/json lets through,
// since JSON is read in terminals too. They can stand only in its strings.
func inert(encoded []byte) []byte {
	b := make([]byte, 0, len(encoded))
	for _, r := range string(encoded) {
		if r == '\n' || unicode.IsGraphic(r) {
			b = append(b, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			b = fmt.Appendf(b, `\u%04x`, unit)
		}
	}
	return b
}

type shareEntry struct {
	Status    string  `json:"status"`
	Reason    string  `json:"reason,omitempty"`
	Code      uint16  `json:"code,omitempty"`
	Count     *int    `json:"count,omitempty"`
	Bytes     *uint64 `json:"bytes,omitempty"`
	PongCount *uint32 `json:"pong_count,omitempty"`
}

func newShareEntry(s *stats.Share) shareEntry {
	entry := shareEntry{Status: s.Outcome.Status().String(), Reason: s.Outcome.Reason()}
	if s.HasCount() {
		entry.Count, entry.Bytes = &s.Count, &s.Bytes
	} else {
		entry.Code = s.Code
	}
	if s.HasPongCount {
		entry.PongCount = &s.PongCount
	}
	return entry
}
