package bootstrap

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// describe puts a question mark after each source that is untrusted.
func describe(sources []Source, err error) string {
	if err != nil {
		return err.Error()
	}
	words := make([]string, len(sources))
	for i, source := range sources {
		if words[i] = source.String(); source.untrusted {
			words[i] += "?"
		}
	}
	return strings.Join(words, " ")
}

func TestEachArgumentIsUnderstoodOrToldHowToBeWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("hosts.txt", []byte("a.test:1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for arg, want := range map[string]string{
		"127.0.0.1:06346\r":      "127.0.0.1:6346",
		"[::1]:1":                "[::1]:1",
		"BÜCHER.test:1":          "xn--bcher-kva.test:1",
		"UHC://a.test:1":         "uhc:a.test:1",
		"HTTP://u:pw@a.test/g?x": "http://a.test/g?x",
		"@hosts.txt":             "a.test:1",
		"-":                      "b.test:2",

		"example.org":    `bootstrap "example.org" has no port; write it as example.org:6346`,
		"::1":            `bootstrap "::1" has no port; write it as [::1]:6346`,
		"uhc:a.test":     `bootstrap "uhc:a.test" has no port; write it as uhc:a.test:6346`,
		"a.test:0":       `bootstrap "a.test:0" has no port from 1 to 65535; write it as a.test:6346`,
		"a.test:65536":   `bootstrap "a.test:65536" has no port from 1 to 65535; write it as a.test:6346`,
		"127.0.0.256:1":  `bootstrap "127.0.0.256:1" has no valid IP address or host name; write it as example.org:6346`,
		":1":             `bootstrap ":1" has no valid IP address or host name; write it as example.org:6346`,
		"":               `bootstrap "" is not a host and a port; write it as example.org:6346`,
		"[fe80::1%lo]:1": `bootstrap "[fe80::1%lo]:1" has a zone, which Gnutella cannot carry; write it as example.org:6346`,
		"*.test":         `bootstrap "*.test" is not a host and a port; write it as example.org:6346`,
		"http://":        `bootstrap "http://" is not a whole URL; write it as http://example.org/gwc.php`,
		"ftp://a.test":   `bootstrap "ftp://a.test" has an unknown scheme; write host:port, uhc:host:port, or the http URL of a GWebCache`,
		"hosts.txt":      `bootstrap "hosts.txt" is a file; to read a list from it, write @hosts.txt`,
		"@absent":        "bootstrap list: open absent: no such file or directory",
	} {
		if got := describe(Parse(arg, "gnutella", strings.NewReader("b.test:2"))); got != want {
			t.Errorf("%q gave\n%s, want\n%s", arg, got, want)
		}
	}
}

func TestListsReadAsPeopleTypeOrExportThem(t *testing.T) {
	for _, list := range []string{
		"127.0.0.1:1\n[::1]:2",
		"\ufeff# mine\r\n\r\n127.0.0.1:1 # home\r\n  [::1]:2  the lab\r\n",
		"Hosts 2024\nAs of 10:30:\n127.0.0.1:1\n[::1]:2\n",
		"127.0.0.1 1\n::1\t2\n",
		"host:port\n\"127.0.0.1:1\"\n\"[::1]:2\"\n",
		"sep=;\nName;IP Address;Port\n\"a;b\";127.0.0.1;1\n;;\nc; ::1 ;2\n",
		"note\taddress\n\t127.0.0.1:1\nx\t[::1]:2\u200b\n",
		"addr,agent\n127.0.0.1:1,a\n\ufeffaddr,agent\n[::1]:2,b\n",
	} {
		if got := describe(Parse("-", "gnutella", strings.NewReader(list))); got != "127.0.0.1:1 [::1]:2" {
			t.Errorf("%q gave %s", list, got)
		}
	}
}

func TestNoHostInAListIsLostInSilence(t *testing.T) {
	for list, want := range map[string]string{
		"localhost 1\nuhc:a.test:2\nhttp://a.test/": "localhost:1 uhc:a.test:2 http://a.test/",
		"a.test:1, b.test:2":                        "a.test:1 b.test:2?",
		"# none\nTitle\n":                           "standard input lists no node; write one host:port a line",
		"a.test\nb.test:1":                          `standard input, line 1: bootstrap "a.test" has no port`,
		"localhost\nb.test:1":                       `standard input, line 1: bootstrap "localhost" has no port`,
		"home 127.0.0.1:1\nb.test:1":                "standard input, line 1: ",
		"a.test:1\n\nshed":                          `standard input, line 3: bootstrap "shed" has no port`,
		"host,port\na.test,1\nb.test,":              "standard input, line 3: ",
	} {
		if got := describe(Parse("-", "gnutella", strings.NewReader(list))); !strings.HasPrefix(got, want) {
			t.Errorf("%q gave %s, want %s", list, got, want)
		}
	}
}

func TestOnlyAReportsAddressColumnIsOnTheUsersWord(t *testing.T) {
	const header = "addr,agent,status,reason,code,role,transport,peers,leaves\n"
	for _, agent := range []string{"LimeWire/5.6.2", "10.0.0.9:1", "10.0.0.9:1 #", "http://a.test/", "host", "IP", `"a,""b"",crawled"`} {
		rows := fmt.Sprintf("127.0.0.1:1,%s,crawled,,593,,tcp,10.0.0.1:1,\n10.0.0.1:1,,untried,excluded,,,,,\n", agent)
		for _, list := range []string{header + rows, rows} {
			if got := describe(Parse("-", "gnutella", strings.NewReader(list))); got != "127.0.0.1:1 10.0.0.1:1?" {
				t.Errorf("%q gave %s", list, got)
			}
		}
	}
	const lines = "ADDRESS  AGENT  STATUS\n127.0.0.1:1  10.0.0.9:1  crawled\n10.0.0.1:1  -  untried (excluded)\n"
	if got := describe(Parse("-", "gnutella", strings.NewReader(lines))); got != "127.0.0.1:1 10.0.0.9:1? 10.0.0.1:1?" {
		t.Errorf("lines of a text report gave %s", got)
	}
}

func FuzzAListGivesWholeSourcesOrAnError(f *testing.F) {
	f.Add("Title\n127.0.0.1:1 uhc:a.test:2\nhttp://a.test/\n::1 2")
	f.Add("ip;port;reason\n\"::1\";1;excluded")
	f.Add("host\n\u00ad:1")
	f.Add("M http://a.test/\nU gnutella1:host:a.test:1\nX uhc:a.test:2\na.test:1,,1,,,en,0")
	f.Add(`{"nodes":[{"addr":"[::1]:1","status":"untried"}]} {"addr":"a.test:1"} {"run":`)
	f.Fuzz(func(t *testing.T, list string) {
		sources, err := read(strings.NewReader(list), "list")
		if (err == nil) == (len(sources) == 0) {
			t.Fatalf("got %v and %v", sources, err)
		}
		for _, source := range sources {
			if source.host == "" || (source.port == 0) != (source.kind == webCache) {
				t.Errorf("got %#v", source)
			}
		}
	})
}
