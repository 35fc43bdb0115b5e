package monitor

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"testing"
)

// statusOf leaves the body unread, and the connection open until the test ends.
func statusOf(t *testing.T, addr, path string) int {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // Closing would read it.
	must(t, err)
	return response.StatusCode
}

func TestSlowReadersOfThePageLeaveRoomForAScraper(t *testing.T) {
	stuckPage := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte("the start"))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	server, err := serve("127.0.0.1:0", stuckPage, new(Meter))
	must(t, err)
	defer server.Close()
	for reader := range 2 * maxClients {
		want := http.StatusOK
		if reader >= maxReaders {
			want = http.StatusServiceUnavailable
		}
		if got := statusOf(t, server.Addr, "/"); got != want {
			t.Fatalf("reader %d got %d, not %d", reader, got, want)
		}
	}
	if got := statusOf(t, server.Addr, "/metrics"); got != http.StatusOK {
		t.Errorf("the scraper got %d", got)
	}
}
