package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

// serve starts a node that gives this answer. It calls asked before each.
func serve(t *testing.T, answer string, asked func()) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if request, _ := bufio.NewReader(conn).ReadString('\n'); request == "PEERS\n" {
				asked()
				fmt.Fprint(conn, answer)
			}
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func checkNoGnutella(t *testing.T, what, text string) {
	t.Helper()
	if found := regexp.MustCompile(`(?i).*(ultrapeer|\bleaf|leaves|gnutella|servent).*`).FindAllString(text, -1); found != nil {
		t.Errorf("%s says %q", what, found)
	}
}

func TestAnInterruptedCrawlCarriesOnAndAsksNoNodeTwice(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var seedAsked atomic.Int64
	firstRunEnded := make(chan struct{})
	last := serve(t, "last/1\n\n", func() {})
	middle := serve(t, "middle/1\n"+last+"\nnonsense\n\n", func() { interrupt(); <-firstRunEnded })
	seed := serve(t, "seed/1\n"+middle+"\n\n", func() { seedAsked.Add(1) })
	path := filepath.Join(t.TempDir(), "peers.db")

	var text strings.Builder
	err := run(ctx, seed, path, &text)
	close(firstRunEnded)
	if err := errors.Join(err, run(t.Context(), seed, path, &text)); err != nil {
		t.Fatal(err)
	}
	record, err := store.Read(path, report.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if s := record.Summary(); s.Discovered != 3 || s.Answered != 3 || s.Transports["tcp"] != 3 || seedAsked.Load() != 1 {
		t.Errorf("the seed was asked %d times, for %+v", seedAsked.Load(), s)
	}
	checkNoGnutella(t, "the text", text.String())

	db, err := store.Open(path, true)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := crawl.Run(t.Context(), crawl.Config{Store: db}); err == nil || !strings.Contains(err.Error(), `"peers"`) {
		t.Errorf("carrying on as Gnutella gave %v", err)
	}
}

func TestANodeOfAnotherProtocolIsAnError(t *testing.T) {
	err := run(t.Context(), serve(t, "", func() {}), filepath.Join(t.TempDir(), "peers.db"), io.Discard)
	if !errors.Is(err, crawl.ErrNoneCrawled) {
		t.Fatalf("got %v", err)
	}
	checkNoGnutella(t, "the error", err.Error())
}
