package enginetest

import (
	"context"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// Engine makes one visit, with a timeout of a minute, and returns its result.
type Engine func(ctx context.Context, protocol node.Protocol, addr netip.AddrPort) node.Result

type exchangeCase struct {
	script   Script
	tcp      []string // what the node does on each connection
	udp      string   // and by datagram
	ipv6     bool
	outcome  node.Outcome
	heard    string
	answered node.Transport
}

func exchangeCases() map[string]exchangeCase {
	const (
		crawled, tcp, udp = node.Crawled, node.TCP, node.UDP
		cut, closed       = "<untried (interrupted)>", "<protocol_error (closed)>"
		soon              = 50 * time.Millisecond
	)
	ask := func(route node.Route, request string) node.Exchange {
		return node.Exchange{Route: route, Request: []byte(request)}
	}
	var (
		hi, more, again = ask(node.NewTCP, "hi"), ask(node.SameTCP, "more"), ask(node.NewTCP, "again")
		ping, pingAgain = ask(node.Datagram, "ping"), ask(node.Datagram, "again")
		list            = node.Exchange{Request: []byte("list"), Streamed: true}
		listHere        = node.Exchange{Route: node.SameTCP, Request: []byte("list"), Streamed: true}
		long, large     = strings.Repeat("x", 1000), strings.Repeat("x", 3*node.MaxReply)
	)
	return map[string]exchangeCase{
		"request and answer":    {script: Script{hi}, tcp: []string{"<hi >a."}, outcome: crawled, heard: "a.", answered: tcp},
		"over IPv6":             {script: Script{hi}, tcp: []string{"<hi >a."}, ipv6: true, outcome: crawled, heard: "a.", answered: tcp},
		"the node speaks first": {script: Script{{Checkpoint: "0"}}, tcp: []string{">a."}, outcome: crawled, heard: "a.", answered: tcp},
		"replies on the way":    {script: Script{hi}, tcp: []string{"<hi >a? <! >b? <! >c."}, outcome: crawled, heard: "a?b?c.", answered: tcp},
		"a farewell":            {script: Script{{Farewell: []byte("bye")}}, tcp: []string{">a. <bye"}, outcome: crawled, heard: "a.", answered: tcp},
		"the same connection":   {script: Script{hi, more}, tcp: []string{"<hi >a. <more >b."}, outcome: crawled, heard: "a.b.", answered: tcp},
		"a new connection":      {script: Script{hi, again}, tcp: []string{"<hi >a.", "<again >b."}, outcome: crawled, heard: "a.b.", answered: tcp},
		"the same, once closed": {script: Script{hi, more, more}, tcp: []string{"<hi >a. <more close"}, outcome: crawled, heard: "a." + closed + closed, answered: tcp},
		"half an answer":        {script: Script{hi}, tcp: []string{"<hi >a close"}, outcome: node.Closed, heard: "a"},
		"a long answer":         {script: Script{hi}, tcp: []string{"<hi >" + large[:node.MaxReply-1] + "."}, outcome: crawled, heard: large[:node.MaxReply-1] + ".", answered: tcp},
		"a stream":              {script: Script{list}, tcp: []string{"<list >" + large + "."}, outcome: crawled, heard: large + ".", answered: tcp},
		"a stream that follows": {script: Script{hi, listHere}, tcp: []string{"<hi >a. <list >b >c."}, outcome: crawled, heard: "a.bc.", answered: tcp},
		"a stream that is cut":  {script: Script{hi, list}, tcp: []string{"<hi >a.", "<list >b close"}, outcome: crawled, heard: "a.b" + closed, answered: tcp},

		"acknowledged datagrams": {script: Script{ping}, udp: "<ping >a? <! >b? <! >c?. <!", outcome: crawled, heard: "a?b?c?.", answered: udp},
		"many long datagrams":    {script: Script{ping}, udp: "<ping " + strings.Repeat(">"+long+"? <! ", 10) + ">.", outcome: crawled, heard: strings.Repeat(long+"?", 10) + ".", answered: udp},
		"a second datagram":      {script: Script{ping, pingAgain}, udp: "<ping >a. <again >b.", outcome: crawled, heard: "a.b.", answered: udp},
		"a stranger's datagram":  {script: Script{ping}, udp: "<ping stranger >a.", outcome: crawled, heard: "a.", answered: udp},
		"datagrams over IPv6":    {script: Script{ping}, udp: "<ping stranger >a? <! >b.", ipv6: true, outcome: crawled, heard: "a?b.", answered: udp},
		"a long datagram":        {script: Script{ask(node.Datagram, long)}, udp: "<" + long + " >a.", outcome: crawled, heard: "a.", answered: udp},
		"datagram, then TCP":     {script: Script{ping, hi}, udp: "<ping >a.", tcp: []string{"<hi >b."}, outcome: crawled, heard: "a.b.", answered: udp},
		"TCP, then datagram":     {script: Script{hi, ping}, udp: "<ping >b.", tcp: []string{"<hi >a."}, outcome: crawled, heard: "a.b.", answered: tcp},
		"a lost datagram": {
			script: Script{hi, {Route: node.Datagram, Request: []byte("ping"), Patience: soon}}, udp: "<ping", tcp: []string{"<hi >a."},
			outcome: crawled, heard: "a.<connect_timeout>", answered: tcp,
		},

		"interrupt while waiting":      {script: Script{{Request: []byte("hi"), Checkpoint: "0"}}, tcp: []string{"<hi interrupt"}, outcome: node.Interrupted},
		"interrupt in an answer":       {script: Script{hi}, tcp: []string{"<hi >a? <! interrupt"}, outcome: node.Interrupted, heard: "a?"},
		"interrupt in a long answer":   {script: Script{hi}, tcp: []string{"<hi >" + large[:20_000] + "? <! interrupt"}, outcome: node.Interrupted, heard: large[:20_000] + "?"},
		"interrupt in a second answer": {script: Script{hi, more}, tcp: []string{"<hi >a. <more interrupt"}, outcome: crawled, heard: "a." + cut, answered: tcp},
		"interrupt before a stream":    {script: Script{hi, list}, tcp: []string{"<hi >a.", "<list interrupt"}, outcome: crawled, heard: "a." + cut, answered: tcp},
		"interrupt in datagrams":       {script: Script{ping}, udp: "<ping >a? <! interrupt", outcome: node.Interrupted, heard: "a?"},
		"interrupt in a late datagram": {script: Script{hi, ping}, tcp: []string{"<hi >a."}, udp: "<ping interrupt", outcome: crawled, heard: "a." + cut, answered: tcp},
	}
}

// Check runs every kind of exchange on the engine, against a node on loopback.
func Check(t *testing.T, engine Engine) {
	for name, c := range exchangeCases() {
		t.Run(name, func(t *testing.T) {
			ctx, interrupt := context.WithTimeout(t.Context(), patience)
			defer interrupt()
			got := engine(ctx, c.script, Node{TCP: c.tcp, UDP: c.udp, IPv6: c.ipv6, Interrupt: interrupt}.Serve(t))
			if got.Outcome != c.outcome || got.Agent != c.heard || got.Transport != c.answered {
				t.Errorf("got %v by %q with %.80q (%d bytes), want %v by %q with %.80q (%d)",
					got.Outcome, got.Transport, got.Agent, len(got.Agent), c.outcome, c.answered, c.heard, len(c.heard))
			}
		})
	}
}
