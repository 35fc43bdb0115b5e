package sim

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// maxCached hosts fit a GGEP extension whose length is one byte.
const maxCached = 10

// cached returns what the caches know: the bootstrap node, and some of its neighbours, live or not.
func (w *world) cached() []id {
	neighbours := w.graph.Neighbours(bootstrap)
	return append([]id{bootstrap}, neighbours[:min(len(neighbours), maxCached-1)]...)
}

// asksForHosts reports whether a ping has the GGEP extension SCP.
func asksForHosts(ping []byte) bool { return bytes.Contains(ping[headerSize:], []byte("SCP")) }

// appendCachePong appends node i's answer as a UDP host cache.
func (w *world) appendCachePong(b []byte, ping guid, i id) []byte {
	hosts := w.cached()
	b, start := beginMessage(b, ping, typePong, 0)
	b = append(w.appendPortIP(b, i), make([]byte, 8)...) // no files
	b = append(append(b, "\xc3\x83IPP"...), 0x40|byte(6*len(hosts)))
	for _, host := range hosts {
		ip, port := ipOf(host), w.port(host)
		b = append(append(b, ip[:]...), byte(port), byte(port>>8))
	}
	return endMessage(b, start)
}

// ServeWebCache serves a GWebCache on a free port of loopback, until it is closed.
// It answers in versions 1 and 2, for the network of that name and no other.
func (n *Network) ServeWebCache(network string) (url string, _ io.Closer, _ error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	answer := func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		line := "%v\r\n"
		switch {
		case !strings.EqualFold(cmp.Or(query.Get("net"), "gnutella"), network):
			fmt.Fprintf(w, "ERROR: this cache serves only net=%s\r\n", network)
			return
		case query.Has("get"):
			line = "H|%v|0\r\n"
		case !query.Has("hostfile"):
			fmt.Fprint(w, "ERROR: ask with get=1 or hostfile=1\r\n")
			return
		}
		for _, host := range n.world.cached() {
			fmt.Fprintf(w, line, n.world.addr(host))
		}
	}
	server := &http.Server{Handler: http.HandlerFunc(answer), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	return fmt.Sprintf("http://%v/gwc", listener.Addr()), server, nil
}
