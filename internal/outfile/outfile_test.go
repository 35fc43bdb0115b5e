package outfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

const result Kind = `result `

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out")
	check(t, os.WriteFile(path, []byte(content), 0o640))
	return path
}

// expectAlone checks a file's content, and that nothing was left beside it.
func expectAlone(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	check(t, err)
	beside, err := os.ReadDir(filepath.Dir(path))
	check(t, err)
	if string(got) != want || len(beside) != 1 {
		t.Errorf("got %q in one of %d files, want %q alone", got, len(beside), want)
	}
}

func writeSecond(w io.Writer) error {
	_, err := io.WriteString(w, "result 2")
	return err
}

func TestOnlyAFileOfTheSameKindIsReplaced(t *testing.T) {
	for _, c := range []struct {
		earlier  string
		kind     Kind
		replaced bool
	}{
		{"", result, true},
		{"", New, true},
		{"result 1, and longer", result, true},
		{"result 1", New, false},
		{"\n", New, false},
		{"no result 1", result, false},
		{"BZh9\xff\nresult 1", result, false},
	} {
		path := fileWith(t, c.earlier)
		if err := Write(path, c.kind, writeSecond); (err == nil) != c.replaced {
			t.Errorf("%q as %q: %v", c.earlier, c.kind, err)
		}
		expectAlone(t, path, map[bool]string{true: "result 2", false: c.earlier}[c.replaced])
	}
}

func TestAFailureLeavesTheEarlierFile(t *testing.T) {
	path := fileWith(t, "result 1")
	err := Write(path, result, func(w io.Writer) error { return errors.Join(writeSecond(w), io.ErrShortWrite) })
	if !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
	expectAlone(t, path, "result 1")
}

func TestALinkAndAModeOutliveTheReplacement(t *testing.T) {
	path, link := fileWith(t, "result 1"), filepath.Join(t.TempDir(), "link")
	check(t, os.Chmod(path, 0o640))
	check(t, os.Symlink(path, link))
	check(t, Write(link, result, writeSecond))
	expectAlone(t, path, "result 2")
	info, err := os.Stat(path)
	check(t, err)
	if info.Mode() != 0o640 {
		t.Errorf("the mode is %v", info.Mode())
	}
}
