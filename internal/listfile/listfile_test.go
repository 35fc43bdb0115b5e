package listfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func TestAListReadsTheSameHoweverItWasSaved(t *testing.T) {
	const list = "# hosts\n\n a:1,\t“b:2” # c:3\n,,;\"\"\n// off\nhttp://d/e\u200b\u00a0é // f"
	const want = "3[a:1 b:2]6[http://d/e é]"
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		plain := strings.ReplaceAll(list, "\n", ending)
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(plain)
		for _, saved := range []string{plain, plain + ending, "\ufeff" + plain, little, big} {
			lines, err := Read(iotest.OneByteReader(strings.NewReader(saved)))
			var got []byte
			for _, line := range lines {
				got = fmt.Append(got, line.Number)
				got = fmt.Append(got, line.Fields())
			}
			if err != nil || string(got) != want {
				t.Errorf("%q read as %s, %v; want %s", saved, got, err, want)
			}
		}
	}
}

func TestAFailedReadIsNotAShortList(t *testing.T) {
	_, err := Read(io.MultiReader(strings.NewReader("a:1\n"), iotest.ErrReader(io.ErrClosedPipe)))
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func pack(text string) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.Bytes()
}

func TestACompressedListIsReadWholeOrNotAtAll(t *testing.T) {
	packed := string(pack("\ufeffa.test\r\nb.test"))
	if rows, err := readRows(packed); fmt.Sprint(rows) != "[1:a.test 2:b.test]" || err != nil {
		t.Errorf("got %q, %v", rows, err)
	}
	for size := 2; size < len(packed); size++ {
		if rows, err := readRows(packed[:size]); err == nil {
			t.Errorf("the first %d bytes read as %q", size, rows)
		}
	}
}

func TestWhatIsOverALimitIsRefusedByItsName(t *testing.T) {
	refused := func(err error, limit string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "limit of "+limit) {
			t.Errorf("got %v, want the limit of %s", err, limit)
		}
	}
	megabyte := strings.Repeat("a", 1<<20)
	_, err := readRows(strings.Repeat(string(pack(megabyte)), 600))
	refused(err, "16 MiB for a line")
	_, err = Read(strings.NewReader(strings.Repeat("#"+megabyte+"\n", 64)))
	refused(err, "64 MiB")
	refused(CheckCount(maxEntries+1), "20 million")

	sparse, err := os.Create(filepath.Join(t.TempDir(), "list"))
	if err != nil || sparse.Truncate(4<<30) != nil {
		t.Fatal("no sparse file can be made: ", err)
	}
	defer sparse.Close()
	_, err = Open(sparse)
	refused(err, "2.0 GiB")
}

func FuzzEveryLineHasAWordAndALaterNumber(f *testing.F) {
	f.Add("\xff\xfea\x00\r\x00")
	f.Add("a\r\n#\n\"\rb //")
	f.Fuzz(func(t *testing.T, data string) {
		lines, err := Read(strings.NewReader(data))
		if err != nil && !strings.Contains(data, "\x00") {
			t.Fatal(err)
		}
		previous := 0
		for _, line := range lines {
			if line.Number <= previous || len(line.Fields()) == 0 || strings.ContainsAny(line.Text, "\r\n") {
				t.Errorf("after line %d came %+v", previous, line)
			}
			previous = line.Number
		}
	})
}
