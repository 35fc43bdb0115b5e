package gnutella

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

// readerFunc lets a test act at the moment that a reader is asked for more.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestFlushedPongsAreReadWhileTheStreamIsOpen(t *testing.T) {
	for _, level := range []int{zlib.NoCompression, zlib.BestSpeed, zlib.BestCompression} {
		var stream bytes.Buffer
		w, _ := zlib.NewWriterLevel(&stream, level)
		for _, m := range [][]byte{pongMessage(messageID{}, u1, 0, nil), pongMessage(messageID{}, u2, 0, nil), farewell()} {
			_, _ = w.Write(m)
			_ = w.Flush()
		}
		open := readerFunc(func([]byte) (int, error) {
			t.Errorf("level %d: waited for more after a flushed Bye", level)
			return 0, os.ErrDeadlineExceeded
		})
		var res node.Result
		collectPongs(unlimited(io.MultiReader(&stream, open)), true, &res)
		if !slices.Equal(res.Hints, addrs(u1, u2)) {
			t.Errorf("level %d: got %v", level, res.Hints)
		}
	}
}

// The standard library's decoders are the oracle for every cut and every spoilt byte.
func TestDamagedListsReadAsWithTheStandardLibrary(t *testing.T) {
	var plain []byte
	for i := range 12 {
		plain = append(plain, hit(3, fmt.Sprint("song number ", i*i*i))...)
	}
	var named bytes.Buffer
	w := gzip.NewWriter(&named)
	w.Name, w.Comment, w.Extra = "list", "of files", []byte("extra")
	_, _ = w.Write(plain)
	_ = w.Close()

	for encoding, whole := range map[string][]byte{"deflate": deflated(plain), "gzip": named.Bytes()} {
		for i := 1; i < len(whole); i++ {
			spoilt := slices.Clone(whole)
			spoilt[i] ^= 0x55
			for how, body := range map[string][]byte{"cut": whole[:i], "spoilt": spoilt, "followed": slices.Concat(whole, whole[:i])} {
				reply := fmt.Appendf(nil, "%sContent-Encoding: %s\r\nContent-Length: %d\r\n\r\n%s", listHead, encoding, len(body), body)
				got, want := readFileList(unlimited(bytes.NewReader(reply))), standardList(encoding, body)
				// Our decoder looks up to two bytes further ahead, so at a cut it may stop that much sooner.
				for short := 1; short <= 2 && want.Outcome == node.ListCut && len(got.Files) < len(want.Files); short++ {
					want.Files = standardList(encoding, body[:len(body)-short]).Files
				}
				if got.Outcome != want.Outcome || !slices.Equal(got.Files, want.Files) {
					t.Errorf("%s %s at %d: %v with %d files, want %v with %d", encoding, how, i, got.Outcome, len(got.Files), want.Outcome, len(want.Files))
				}
			}
		}
	}
}

func standardList(encoding string, body []byte) *fileList {
	var r io.Reader
	var err error
	if encoding == "gzip" {
		r, err = gzip.NewReader(bytes.NewReader(body))
	} else {
		r, err = zlib.NewReader(bytes.NewReader(body))
	}
	list := new(fileList)
	if err == nil {
		err = list.readHits(r, new(wireReader))
	}
	list.Outcome = listEnd(err, nil)
	return list
}
