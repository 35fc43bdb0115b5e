package sim

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestTheWebCacheSpeaksBothVersionsForItsOwnNetwork(t *testing.T) {
	network, err := Start(Config{Nodes: 50})
	if err != nil {
		t.Fatal(err)
	}
	defer network.Close()
	url, cache, err := network.ServeWebCache("gnutella")
	if err != nil {
		t.Fatal(err)
	}
	defer cache.Close()
	first := network.Bootstrap().String()
	for query, want := range map[string]string{
		"get=1&net=gnutella":  "H|" + first + "|0\r\nH|",
		"hostfile=1":          first + "\r\n127.",
		"get=1&net=gnutella2": "ERROR",
		"":                    "ERROR",
	} {
		response, err := http.Get(url + "?" + query)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.HasPrefix(string(got), want) {
			t.Errorf("%q gave %q, want %q first", query, got, want)
		}
	}
}
