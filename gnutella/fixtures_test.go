package gnutella

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"math"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/node"
)

// The nodes and agents of the captures.
const (
	u1, u2, u3 = "203.0.113.11:6346", "203.0.113.12:6347", "203.0.113.13:6348"
	l1, l2, l3 = "203.0.113.21:6349", "[2001:db8:a::22]:6350", "203.0.113.23:6351"

	gtkg = "gtk-gnutella/1.2.3 (2024-03-03; Topless; Linux x86_64)"
	lime = "LimeWire/5.6.2"
)

const (
	self     = "192.0.2.1:6346" // the visited node, where no capture says otherwise
	okLine   = "GNUTELLA/0.6 200 OK\r\n"
	listHead = "HTTP/1.1 200 OK\r\nContent-Type: " + packetsType + "\r\n"
)

func capture(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// seed gives a fuzz target the captures that match pattern.
func seed(f *testing.F, pattern string) {
	f.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
	if len(paths) == 0 {
		f.Fatalf("no capture matches %s", pattern)
	}
	for _, path := range paths {
		f.Add(capture(f, filepath.Base(path)))
	}
}

func addrs(texts ...string) (list []netip.AddrPort) {
	for _, text := range texts {
		list = append(list, netip.MustParseAddrPort(text))
	}
	return list
}

// manyAddrs returns n different addresses.
func manyAddrs(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprintf("10.0.%d.%d:6346", i/256, i%256))
	}
	return texts
}

// offsets yields every offset inside data, or a sample of them if it is large.
func offsets(data []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range data {
			if (len(data) < 4096 || i%101 == 0 || len(data)-i < 16) && !yield(i) {
				return
			}
		}
	}
}

// deliveries yields data whole, byte by byte, and in two pieces at each offset.
func deliveries(data []byte) iter.Seq2[string, [][]byte] {
	return func(yield func(string, [][]byte) bool) {
		if !yield("whole", [][]byte{data}) || !yield("byte by byte", slices.Collect(slices.Chunk(data, 1))) {
			return
		}
		for i := range offsets(data) {
			if !yield(fmt.Sprint("split at ", i), [][]byte{data[:i], data[i:]}) {
				return
			}
		}
	}
}

// connection reads as the pieces, one at a time, and then fails with end.
func connection(end error, pieces ...[]byte) io.Reader {
	var readers []io.Reader
	for _, piece := range pieces {
		readers = append(readers, bytes.NewReader(piece))
	}
	return io.MultiReader(append(readers, iotest.ErrReader(end))...)
}

// endless repeats a pattern for ever, and counts the bytes read.
type endless struct {
	pattern []byte
	read    int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.pattern[e.read%len(e.pattern):])
	e.read += n
	return n, nil
}

func newProtocol(full bool) *Protocol { return New("test/1", engine.Settings{Full: full}) }

func (p *Protocol) begin(addr netip.AddrPort) *visit { return p.Visit(addr, "").(*visit) }

// take is Receive, less its reply.
func (v *visit) take(p []byte) (ended bool) {
	_, ended = v.Receive(p)
	return ended
}

func (v *visit) exchange() node.Exchange {
	e, _ := v.Next(time.Minute)
	return e
}

func (v *visit) request() []byte { return v.exchange().Request }

// read has the visit decode r, if its exchange is streamed.
func (v *visit) read(r io.Reader) {
	if v.exchange().Streamed {
		_ = v.Decode(stream{Reader: r, spend: spendFreely})
	}
}

// stream implements node.Stream.
type stream struct {
	io.Reader
	spend   func(node.Cost) error
	starved bool
}

func (s stream) Spend(cost node.Cost) error { return s.spend(cost) }
func (s stream) Starved() bool              { return s.starved }

func spendFreely(node.Cost) error { return nil }

func unlimited(r io.Reader) *wireReader {
	return &wireReader{r: r, left: math.MaxInt64, spend: spendFreely}
}

// greeted runs a minimal visit over pieces. As an engine does, it overwrites its
// read buffer after each call.
func greeted(addr string, pieces ...[]byte) *visit {
	v := newProtocol(false).begin(netip.MustParseAddrPort(addr))
	for i, piece := range pieces {
		buffer := slices.Clone(piece)
		ended := v.take(buffer)
		clear(buffer)
		if ended {
			v.read(connection(io.EOF, pieces[i+1:]...))
			break
		}
	}
	return v
}

// browsing returns a visit that has reached browse.
func browsing(c *Protocol) *visit {
	v := c.begin(netip.MustParseAddrPort(self))
	v.take([]byte(okLine + "Peers:\r\n\r\n"))
	return v
}

// browsed returns a visit whose browse request was answered by r.
func browsed(r io.Reader) *visit {
	v := browsing(newProtocol(true))
	v.read(r)
	return v
}

// answerPing answers the visit's ping with a file count.
func answerPing(v *visit, files int) {
	v.take(pongMessage(messageID(v.request()), self, files, nil))
}

func pongMessage(id messageID, addr string, files int, ggep []byte) []byte {
	a := netip.MustParseAddrPort(addr)
	p := append(binary.LittleEndian.AppendUint16(nil, a.Port()), a.Addr().AsSlice()...)
	p = binary.LittleEndian.AppendUint64(p, uint64(files))
	return appendMessage(nil, id, typePong, 1, append(p, ggep...))
}

func packed(texts ...string) (p []byte) {
	for _, addr := range addrs(texts...) {
		p = binary.LittleEndian.AppendUint16(append(p, addr.Addr().AsSlice()...), addr.Port())
	}
	return p
}

// result encodes one file of a query hit.
func result(name string, size uint32, extensions string) []byte {
	return append(binary.LittleEndian.AppendUint32(make([]byte, 4), size), name+"\x00"+extensions+"\x00"...)
}

func hitPayload(results ...[]byte) []byte {
	head := make([]byte, hitHeadSize)
	head[0] = byte(len(results))
	return slices.Concat(head, slices.Concat(results...), make([]byte, hitTailSize))
}

// hit returns a message that lists n files of the given name.
func hit(n int, name string) []byte {
	return appendMessage(nil, messageID{}, typeQueryHit, 1, hitPayload(slices.Repeat([][]byte{result(name, 1, "")}, n)...))
}

// ggepBlock encodes a block of one extension, as flags say.
func ggepBlock(flags byte, id string, data []byte) []byte {
	if flags&ggepDeflate != 0 {
		data = deflated(data)
	}
	if flags&ggepCOBS != 0 {
		data = encodeCOBS(data)
	}
	p := append([]byte{ggepMagic, flags | ggepLast | byte(len(id))}, id...)
	for shift := 12; shift > 0; shift -= 6 {
		if len(data)>>shift > 0 {
			p = append(p, ggepLengthMore|byte(len(data)>>shift)&ggepLengthBits)
		}
	}
	return append(append(p, ggepLengthLast|byte(len(data))&ggepLengthBits), data...)
}

func encodeCOBS(p []byte) (out []byte) {
	for run := range bytes.SplitSeq(p, []byte{0}) {
		for ; len(run) >= 254; run = run[254:] {
			out = append(append(out, 0xff), run[:254]...)
		}
		out = append(append(out, byte(len(run)+1)), run...)
	}
	return out
}

func deflated(p []byte) []byte {
	var b bytes.Buffer
	w, _ := zlib.NewWriterLevel(&b, zlib.BestSpeed)
	_, _ = w.Write(p)
	_ = w.Close()
	return b.Bytes()
}

// sharedBy returns a node's rows of files.tsv, in the form that listing gives.
func sharedBy(tb testing.TB, name string) (rows []string) {
	tb.Helper()
	for line := range strings.Lines(string(capture(tb, "files.tsv"))) {
		if row, ok := strings.CutPrefix(strings.TrimSpace(line), name+"\t"); ok {
			rows = append(rows, row)
		}
	}
	slices.Sort(rows)
	return rows
}

func listing(files []node.File) (rows []string) {
	for _, file := range files {
		rows = append(rows, fmt.Sprintf("%s\t%d", file.Name, file.Size))
	}
	slices.Sort(rows)
	return rows
}
