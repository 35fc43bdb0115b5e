package httpserver

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"testing"
)

func start(t *testing.T, clients int) string {
	t.Helper()
	server, err := Start("127.0.0.1:0", clients, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return server.Addr
}

// ask keeps its end of the connection open until the test ends.
func ask(t *testing.T, addr, host string) (status int, closes bool) {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: %s\r\nConnection: keep-alive\r\n\r\n", host)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Close
}

func TestOnLoopbackOnlyOurOwnHostIsServed(t *testing.T) {
	addr := start(t, 8)
	for want, hosts := range map[int][]string{
		http.StatusOK:        {addr, "127.0.0.1", "localhost", "LocalHost:8080", "[::1]:9090", "[::1]", ""},
		http.StatusForbidden: {"rebound.test", "rebound.test:9090", "localhost.rebound.test", "127.0.0.1.rebound.test", "192.0.2.1:9090"},
	} {
		for _, host := range hosts {
			if got, _ := ask(t, addr, host); got != want {
				t.Errorf("Host %q got %d, not %d", host, got, want)
			}
		}
	}
}

func TestKeepAliveClientsKeepNoPlace(t *testing.T) {
	const places = 64
	addr := start(t, places)
	for client := range places + 1 {
		if status, closes := ask(t, addr, addr); status != http.StatusOK || !closes {
			t.Fatalf("client %d got %d; its connection closes: %v", client, status, closes)
		}
	}
}
