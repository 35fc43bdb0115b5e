// Command peers crawls a protocol of its own, and keeps the crawl in a file. A node
// answers "PEERS\n" with its agent, a line for each peer, and an empty line.
//
//	go run ./examples/peers 127.0.0.1:7000 peers.db
package main

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/store"
)

type protocol struct{}

func (protocol) Network() node.Network { return node.Network{Name: "peers"} }

func (protocol) Visit(addr netip.AddrPort, _ node.Checkpoint) node.Visit {
	return &visit{result: node.Result{Addr: addr}}
}

type visit struct {
	result node.Result
	answer []byte
}

func (v *visit) Result() *node.Result           { return &v.result }
func (v *visit) Fail(err error, connected bool) { v.result.Outcome = node.Classify(err, connected) }

func (v *visit) Next(time.Duration) (node.Exchange, bool) {
	return node.Exchange{Request: []byte("PEERS\n")}, v.result.Outcome == node.Queued
}

func (v *visit) Receive(p []byte) (reply []byte, ended bool) {
	v.answer = append(v.answer, p...)
	if !bytes.HasSuffix(v.answer, []byte("\n\n")) {
		return nil, false
	}
	agent, peers, _ := strings.Cut(string(v.answer), "\n")
	v.result.Outcome, v.result.Agent = node.Crawled, strings.ToValidUTF8(agent, "?")
	for peer := range strings.FieldsSeq(peers) {
		if addr, err := netip.ParseAddrPort(peer); err == nil {
			v.result.AddPeer(addr)
		}
	}
	return nil, true
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: peers IP:PORT FILE")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// run carries on with the crawl at path, if there is one.
func run(ctx context.Context, start, path string, out io.Writer) error {
	seed, err := netip.ParseAddrPort(start)
	if err != nil {
		return err
	}
	_, err = os.Stat(path)
	db, err := store.Open(path, err == nil)
	if err != nil {
		return err
	}
	defer db.Close()
	record, err := crawl.Run(ctx, crawl.Config{Protocol: protocol{}, Seeds: []crawl.Seed{{seed}}, Store: db})
	if err != nil {
		return err
	}
	return record.Write(out, report.Text)
}
