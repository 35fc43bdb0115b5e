package bootstrap

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/node"
)

// manyPorts returns a line in the format for each of 900 ports of one IP.
func manyPorts(format string) string {
	var lines strings.Builder
	for port := range 900 {
		fmt.Fprintf(&lines, format+"\n", fmt.Sprint("127.9.9.9:", 1+port))
	}
	return lines.String()
}

func TestOnlyTheUserCanHaveEveryDeadPortOfAnIPDialled(t *testing.T) {
	cache := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, manyPorts("H|%s|0")) }))
	defer cache.Close()
	const heading = "addr,agent,status,reason\n"
	for name, test := range map[string]struct {
		list    string
		dialled int
	}{
		"a plain list":        {manyPorts("%s"), 900},
		"a cache":             {cache.URL, 40},
		"crowded, in CSV":     {heading + manyPorts("%s,,untried,crowded_ip"), 40},
		"queued, in JSON":     {manyPorts(`{"addr":%q,"status":"untried","reason":"queued"}`), 40},
		"a cache, and a list": {manyPorts("%s") + cache.URL, 900},
	} {
		sources, err := Parse("-", "gnutella", strings.NewReader(test.list))
		if err != nil {
			t.Fatal(err)
		}
		finder := newFinder(t, cache.Listener.Addr())
		finder.Policy.Allow(frontier.Range{Kind: frontier.Loopback})
		seeds, _ := finder.Find(t.Context(), sources)
		narrower := finder.Policy.Denying([]frontier.Range{{Kind: frontier.Private}}) // as a monitor's may become
		f := frontier.New(node.NewIndex(), frontier.Config{Policy: narrower, PerIP: frontier.Limit{N: 16}})
		for _, seed := range seeds {
			f.Seed(seed...)
		}
		dialled := 0
		for addr, ok := f.Next(); ok; addr, ok = f.Next() {
			f.Done(addr, false)
			dialled++
		}
		if dialled != test.dialled {
			t.Errorf("%s: %d were dialled, want %d", name, dialled, test.dialled)
		}
	}
}
