package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// writeJSON puts one node on a line, and streams them: a million nodes with
// their links are over half a gigabyte.
func (o *output) writeJSON() {
	summary := o.summarizeMeanwhile()
	o.printf("{")
	if !o.options.Summary {
		o.printf(`"nodes": [`)
		for i, id := range o.sorted {
			if i > 0 {
				_ = o.WriteByte(',')
			}
			_ = o.WriteByte('\n')
			o.entry(id).write(o.Writer)
		}
		o.printf("\n],\n")
	}
	s := <-summary
	o.printf(`"summary": %s`, indented(o.options.summaryForJSON(s)))
	if s.topology != nil {
		o.printf(",\n\"topology\": %s", indented(s.topology))
	}
	o.printf("}\n")
}

// indented encodes one of our own types, which hold nothing that can fail.
func indented[T any](v T) []byte {
	encoded, _ := json.MarshalIndent(v, "", "  ")
	return inert(encoded)
}

// compact is indented, on one line.
func compact[T any](v T) []byte {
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

// entry is a node as JSON shows it, whether it comes from a record or a visit.
type entry struct {
	addr, sameAs  netip.AddrPort
	agent, worker string
	outcome       node.Outcome
	code          uint16
	role          node.Role
	transport     node.Transport
	liveSince     node.UnixTime
	remarks       node.Remarks
	place         Place
	peers, leaves []byte // addresses, joined by listSeparator
	share         *share
	seen          time.Time // zero to leave it out
}

const listSeparator = `","`

// entry returns one that is valid until the next call.
func (o *output) entry(id node.ID) entry {
	r := o.row(id)
	peers, leaves := o.neighbours(id)
	o.peers = o.appendAddrs(o.peers[:0], peers, listSeparator)
	o.leaves = o.appendAddrs(o.leaves[:0], leaves, listSeparator)
	return entry{
		addr: o.index.Addr(id), agent: o.agents.names[r.agent], worker: o.workers.names[r.worker],
		outcome: r.outcome, code: r.code, role: r.role(), transport: r.transport,
		liveSince: r.liveSince, remarks: o.remarks(id), sameAs: o.sameAs(id),
		place: o.place(id), peers: o.peers, leaves: o.leaves, share: o.shareWithFiles(id),
	}
}

func (e entry) write(w *bufio.Writer) {
	b := append(w.AvailableBuffer(), `{"addr":"`...)
	b = e.addr.AppendTo(b)
	b = append(b, '"')
	b = appendText(b, `,"agent":`, e.agent)
	b = appendText(b, `,"status":`, e.outcome.Status().String())
	b = appendText(b, `,"reason":`, e.outcome.Reason())
	b = appendNumber(b, `,"code":`, uint64(e.code))
	b = appendText(b, `,"detail":`, e.remarks.Detail)
	b = appendText(b, `,"role":`, e.role.String())
	b = appendText(b, `,"transport":`, e.transport.String())
	if e.liveSince != 0 {
		b = append(b, `,"live_since":"`...)
		b = append(e.liveSince.Time().AppendFormat(b, time.RFC3339), '"')
	}
	b = appendText(b, `,"same_as":`, spell(e.sameAs))
	b = appendText(b, `,"worker":`, e.worker)
	b = appendText(b, `,"country":`, e.place.Country)
	b = appendNumber(b, `,"asn":`, uint64(e.place.ASN))
	b = appendText(b, `,"as_name":`, e.place.ASName)
	b = appendText(b, `,"hostname":`, e.place.Hostname)
	b = appendList(b, `,"peers":["`, e.peers)
	b = appendList(b, `,"leaves":["`, e.leaves)
	if e.remarks.Headers != "" {
		b = e.remarks.Headers.AppendJSON(append(b, `,"headers":`...))
	}
	if e.share != nil {
		_, _ = w.Write(append(b, `,"files":`...))
		writeShare(w, e.share)
		b = w.AvailableBuffer()
	}
	if !e.seen.IsZero() {
		b = appendText(b, `,"seen":`, e.seen.UTC().Format(time.RFC3339))
	}
	_, _ = w.Write(append(b, '}'))
}

// writeShare encodes the files one at a time, since a list may take 64 MiB.
func writeShare(w *bufio.Writer, s *share) {
	_, _ = w.Write(bytes.TrimSuffix(compact(newShareEntry(s)), []byte("}")))
	before := `,"list":[`
	for _, file := range s.Files {
		_, _ = w.WriteString(before)
		_, _ = w.Write(compact(file))
		before = ","
	}
	if len(s.Files) > 0 {
		_ = w.WriteByte(']')
	}
	_ = w.WriteByte('}')
}

// appendText leaves an empty value out, as the next two do.
func appendText(b []byte, key, value string) []byte {
	if value == "" {
		return b
	}
	return text.AppendJSON(append(b, key...), value)
}

func appendNumber(b []byte, key string, value uint64) []byte {
	if value == 0 {
		return b
	}
	return strconv.AppendUint(append(b, key...), value, 10)
}

func appendList(b []byte, opening string, addrs []byte) []byte {
	if len(addrs) == 0 {
		return b
	}
	b = append(b, opening...)
	b = append(b, addrs...)
	return append(b, `"]`...)
}

type shareEntry struct {
	Status    string  `json:"status"`
	Reason    string  `json:"reason,omitempty"`
	Code      uint16  `json:"code,omitempty"`
	Count     *int    `json:"count,omitempty"`
	Bytes     *uint64 `json:"bytes,omitempty"`
	PongCount *uint32 `json:"pong_count,omitempty"`
}

func newShareEntry(s *share) shareEntry {
	entry := shareEntry{Status: s.Outcome.Status().String(), Reason: s.Outcome.Reason()}
	if s.hasCount() {
		entry.Count, entry.Bytes = &s.count, &s.bytes
	} else {
		entry.Code = s.Code
	}
	if s.HasPongCount {
		entry.PongCount = &s.PongCount
	}
	return entry
}
