package gnutella

import (
	"bytes"
	"encoding/base32"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/netcrawl/netcrawl/node"
)

func onlyFile(t *testing.T, encoded []byte) node.File {
	t.Helper()
	files, err := appendHits(nil, hitPayload(encoded))
	if err != nil || len(files) != 1 {
		t.Fatalf("%q: %d files, %v", encoded, len(files), err)
	}
	return files[0]
}

func TestNamesComeThroughAsValidText(t *testing.T) {
	for name, want := range map[string][2]string{
		"caf\xe9.mp3":             {"caf\uFFFD.mp3", "mp3"},
		"LOUD.PNG":                {"LOUD.PNG", "png"},
		"a.tar.gz":                {"a.tar.gz", "gz"},
		"README":                  {"README", ""},
		"dot.":                    {"dot.", ""},
		"":                        {"", ""},
		strings.Repeat("n", 5000): {strings.Repeat("n", maxName), ""},
	} {
		if file := onlyFile(t, result(name, 1, "")); [2]string{file.Name, file.Extension()} != want {
			t.Errorf("%q gave %q, extension %q", name, file.Name, file.Extension())
		}
	}
}

func TestExtensionsGiveHashAndLargeSize(t *testing.T) {
	const field, large = 1<<32 - 1, 4294979641
	hash := [20]byte([]byte("twenty bytes of hash"))
	digits := base32.StdEncoding.EncodeToString(hash[:])
	urn := "urn:sha1:" + digits
	lf := func(flags byte, size string) string { return string(ggepBlock(flags, "LF", []byte(size))) }
	cobsLF := "\xc3\xc2LF\x46\x03\x39\x30\x01\x02\x01"
	for name, c := range map[string]struct {
		extensions string
		size       uint64
		hash       [20]byte
	}{
		"none":                  {"", field, [20]byte{}},
		"URN":                   {urn, field, hash},
		"URN in other case":     {"URN:SHA1:" + strings.ToLower(digits), field, hash},
		"bitprint":              {"urn:bitprint:" + digits + ".TREE", field, hash},
		"short URN":             {urn[:40], field, [20]byte{}},
		"URN not in base 32":    {urn[:40] + "1", field, [20]byte{}},
		"binary hash":           {string(ggepBlock(ggepCOBS, "H", append([]byte{1}, hash[:]...))), field, hash},
		"hash of another kind":  {string(ggepBlock(0, "H", append([]byte{3}, hash[:]...))), field, [20]byte{}},
		"text, URN, COBS":       {"128 kbps\x1c" + urn + "\x1c" + cobsLF, large, hash},
		"plain":                 {lf(0, "\x01\x01\x01\x01\x01"), 0x0101010101, [20]byte{}},
		"deflate under COBS":    {lf(ggepCOBS|ggepDeflate, "\x39\x30\x00\x00\x01"), large, [20]byte{}},
		"size of nine bytes":    {lf(0, "123456789"), field, [20]byte{}},
		"text begins like GGEP": {"Été\x1c" + cobsLF + "\x1c" + urn, large, hash},
		"URN inside GGEP data":  {string(ggepBlock(0, "X", []byte("\x1c"+urn+"\x1c\xc3"))) + cobsLF, large, [20]byte{}},
		// Each part begins a block that fails only at the end of them all.
		"parts past the limit": {"\xc3" + strings.Repeat("\x01x\x42\x1c\xc3", 20000) + "\x1c" + urn, field, [20]byte{}},
	} {
		if got := onlyFile(t, result("a", field, c.extensions)); got.Size != c.size || got.SHA1 != c.hash {
			t.Errorf("%s: size %d, hash %q", name, got.Size, got.SHA1)
		}
	}
}

func TestCapturedHashIsRead(t *testing.T) {
	first := browsed(bytes.NewReader(capture(t, "lime-browse.bin"))).Result().Share.Files[0]
	if got := base32.StdEncoding.EncodeToString(first.SHA1[:]); got != "JUFZRXWMWX7H7XJ4A7TT5HG5RQTFHY4E" {
		t.Errorf("%s has hash %s", first.Name, got)
	}
}

func TestDamagedHitAddsNoFile(t *testing.T) {
	good := result("a", 1, "")
	overcounted := hitPayload(good)
	overcounted[0] = 2
	for name, payload := range map[string][]byte{
		"too short":       make([]byte, hitHeadSize+hitTailSize-1),
		"count too great": overcounted,
		"no last NUL":     hitPayload(good, good[:len(good)-1]),
		"absurd size":     hitPayload(good, result("b", 1, string(ggepBlock(0, "LF", []byte("12345678"))))),
	} {
		if files, err := appendHits(make([]node.File, 1), payload); len(files) != 1 || !errors.Is(err, errMalformed) {
			t.Errorf("%s: %d files, %v", name, len(files), err)
		}
	}
}

func TestGGEPDecodesWhatWasEncoded(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, size := range []int{0, 1, 63, 64, 253, 254, 255, 508, 4095, 4096, 9000} {
		for _, flags := range []byte{0, ggepCOBS, ggepDeflate, ggepCOBS | ggepDeflate} {
			for _, zeroEvery := range []int{2, 1000} {
				data := make([]byte, size)
				for i := range data {
					data[i] = byte(min(rng.IntN(zeroEvery), 1) * (1 + rng.IntN(255)))
				}
				found, rest, ok := scanGGEP(append(ggepBlock(flags, "ID", data), "rest"...), "ID")
				if !ok || string(rest) != "rest" || !bytes.Equal(found.decode(size), data) {
					t.Fatalf("%d bytes with flags %#x did not come back", size, flags)
				}
				if size > 0 && found.decode(size-1) != nil {
					t.Fatalf("%d bytes with flags %#x passed a lower limit", size, flags)
				}
			}
		}
	}
}

func TestDamagedGGEPGivesNothing(t *testing.T) {
	for name, block := range map[string]string{
		"no magic":          "\x81X\x41a",
		"no last extension": "\xc3\x01X\x41a",
		"reserved bit":      "\xc3\x91X\x41a",
		"empty ID":          "\xc3\x80\x41a",
		"cut ID":            "\xc3\x85X",
		"four length bytes": "\xc3\x81X\x80\x80\x80\x41a",
		"unmarked length":   "\xc3\x81X\x01a",
		"length too great":  "\xc3\x81X\x42a",
		"COBS code of zero": "\xc3\xc1X\x42\x00a",
		"COBS run too long": "\xc3\xc1X\x42\x05a",
		"not deflated":      "\xc3\xa1X\x42ab",
	} {
		if found, _, _ := scanGGEP([]byte(block), "X"); len(found.decode(100)) > 0 {
			t.Errorf("%s gave %q", name, found.decode(100))
		}
	}
}

func FuzzGGEP(f *testing.F) {
	for _, flags := range []byte{0, ggepCOBS, ggepCOBS | ggepDeflate} {
		f.Add(ggepBlock(flags, "LF", []byte{1, 0, 2}))
	}
	f.Fuzz(func(t *testing.T, p []byte) {
		found, rest, ok := scanGGEP(p, "LF")
		if len(found.decode(8)) > 8 || ok && (len(rest) >= len(p) || !bytes.HasSuffix(p, rest)) {
			t.Errorf("data %q, rest %q", found.decode(8), rest)
		}
		if got := decodeCOBS(encodeCOBS(p)); !bytes.Equal(got, p) {
			t.Errorf("COBS gave back %q", got)
		}
	})
}

func FuzzQueryHit(f *testing.F) {
	_, body, _ := bytes.Cut(capture(f, "lime-browse-large-file.bin"), []byte("\r\n\r\n"))
	f.Add(body[headerSize:])
	f.Fuzz(func(t *testing.T, payload []byte) {
		files, err := appendHits(nil, payload)
		if err != nil && len(files) > 0 || err == nil && len(files) != int(payload[0]) ||
			slices.ContainsFunc(files, func(f node.File) bool { return !utf8.ValidString(f.Name) || f.Size > maxFileSize }) {
			t.Errorf("%+v, %v", files, err)
		}
	})
}
