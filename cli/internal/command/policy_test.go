package command

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/internal/misuse"
)

func rangeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ranges.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return "@" + path
}

func TestAFileIsNamedInItsErrorsAndWarnings(t *testing.T) {
	_, err := PolicyFlags{Deny: []string{rangeFile(t, "::1\nprivat")}}.Parse(zerolog.Nop())
	if !misuse.Is(err) || !strings.Contains(err.Error(), "ranges.txt, line 2: ") {
		t.Errorf("a mistyped line gave %v", err)
	}
	var log strings.Builder
	_, err = PolicyFlags{Deny: []string{"::1", rangeFile(t, "# none yet\n")}}.Parse(zerolog.New(&log))
	if err != nil || !strings.Contains(log.String(), "ranges.txt: the file lists no range") {
		t.Errorf("an empty file gave %v, and logged %s", err, &log)
	}
}

func TestAMistypedRangeSaysHowToWriteIt(t *testing.T) {
	_, err := PolicyFlags{Allow: []string{"lan"}}.Parse(zerolog.Nop())
	const want = `--allow: "lan" is not a range; write a CIDR such as 10.0.0.0/8, or loopback, private or public`
	if fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
	if _, err := (PolicyFlags{Deny: []string{"@" + filepath.Join(t.TempDir(), "absent")}}).Parse(zerolog.Nop()); !strings.Contains(fmt.Sprint(err), "absent: no such file") {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestPolicyFlagsAddAndRemoveRanges(t *testing.T) {
	policy, err := PolicyFlags{Allow: []string{" PRIVATE", "192.0.2.0/24"}, Deny: []string{"10.0.0.1"}}.Parse(zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	for ip, want := range map[string]bool{"10.0.0.2": true, "192.0.2.9": true, "10.0.0.1": false, "127.0.0.1": false} {
		if got := policy.Allows(netip.MustParseAddr(ip)); got != want {
			t.Errorf("Allows(%s) = %v", ip, got)
		}
	}
}

func TestRereadingGivesTheSoundFilesAndWarnsOfTheOthers(t *testing.T) {
	var log strings.Builder
	flags := PolicyFlags{Deny: []string{"::1", rangeFile(t, "10.0.0.1\nprivat"), rangeFile(t, "10.0.0.2"), "@" + os.DevNull}}
	got := fmt.Sprint(flags.Rereader(zerolog.New(&log))())
	if got != "[10.0.0.2/32]" || strings.Count(log.String(), "\n") != 1 || !strings.Contains(log.String(), "line 2") {
		t.Errorf("got %s, and logged %s", got, &log)
	}
}
