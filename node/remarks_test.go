package node

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestUnixTimeIsUnknownOutsideItsRange(t *testing.T) {
	for year, want := range map[int]string{1: "", 1969: "", 2024: "2024-01-01T00:00:00Z", 2106: "2106-01-01T00:00:00Z", 2107: ""} {
		if got := UnixTimeOf(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)).String(); got != want {
			t.Errorf("%d gave %q", year, got)
		}
	}
}

func TestHeadersKeepTheirOrderAndJoinRepeats(t *testing.T) {
	var list HeaderList
	for _, h := range [][2]string{{"Z", "1"}, {"A", ""}, {"z", "2"}, {"", "x"}, {"B:C", "x"}, {"D", "e:\n\xff\x1b<"}} {
		list.Add(h[0], h[1])
	}
	if got, want := string(list.Headers().AppendJSON(nil)), `{"Z":"1, 2","A":"","D":"e: �\u001b\u003c"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHeadersAreBounded(t *testing.T) {
	for _, value := range []string{"", "x", strings.Repeat("日", 1000), strings.Repeat("\xffa", 60_000)} {
		for _, names := range []int{1, 10_000} {
			var list HeaderList
			for i := range 300 {
				list.Add(fmt.Sprint("H", i%names), value)
			}
			h := list.Headers()
			if len(h) > maxHeaderBytes+2*maxHeaderLines || len(maps.Collect(h.All())) > maxHeaderLines || h == "" || !utf8.ValidString(string(h)) {
				t.Errorf("%d names with %.9q take %d bytes", names, value, len(h))
			}
		}
	}
}

func FuzzHeadersSurviveJSON(f *testing.F) {
	for _, seed := range []string{`{"b":"1","a":"x\ny","B":"\u202e"}`, `{}`, `null`, `[]`, `{"a":1}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Headers
		if json.Unmarshal(data, &first) != nil {
			return
		}
		if err := json.Unmarshal(first.AppendJSON(nil), &second); err != nil || first != second {
			t.Errorf("%q became %q: %v", first, second, err)
		}
	})
}
