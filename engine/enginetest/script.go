// Package enginetest has a small protocol, and the cases that every engine must pass on it.
package enginetest

import (
	"bytes"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// Script is a protocol whose visits make these exchanges, in order. An answer ends
// with a full stop, and each question mark in it is acknowledged with "!".
//
// The first exchange decides the outcome. The agent is a transcript: all that was
// received, and in brackets how any later exchange failed.
type Script []node.Exchange

// Network implements node.Protocol.
func (Script) Network() node.Network { return node.Network{Name: "script"} }

// Visit implements node.Protocol.
func (s Script) Visit(addr netip.AddrPort, from node.Checkpoint) node.Visit {
	v := &visit{rest: s, result: node.Result{Addr: addr}}
	at := slices.IndexFunc(s, func(e node.Exchange) bool { return e.Checkpoint == from })
	if from != "" && at > 0 {
		v.rest, v.result.Outcome = s[at:], node.Crawled
	}
	return v
}

type visit struct {
	rest     Script
	result   node.Result
	gathered bool
}

func (v *visit) Result() *node.Result { return &v.result }
func (v *visit) Gathered() bool       { return v.gathered }

func (v *visit) Next(time.Duration) (node.Exchange, bool) {
	if len(v.rest) == 0 {
		return node.Exchange{}, false
	}
	return v.rest[0], true
}

func (v *visit) Receive(p []byte) (reply []byte, ended bool) {
	v.result.Agent += string(p)
	if v.rest[0].Streamed {
		v.gathered = true
		return nil, true
	}
	if ended = v.heardAll(); ended {
		v.succeed()
	}
	return bytes.Repeat([]byte("!"), bytes.Count(p, []byte("?"))), ended
}

func (v *visit) Decode(stream node.Stream) (err error) {
	buffer := make([]byte, 32<<10)
	for err == nil && (!v.gathered || !v.heardAll()) {
		var n int
		n, err = stream.Read(buffer)
		v.result.Agent += string(buffer[:n])
		v.gathered = v.gathered || n > 0
		if err == nil {
			err = stream.Spend(node.Cost{Memory: int64(len(v.result.Agent))})
		}
	}
	v.gathered = false
	if err != nil {
		v.Fail(err, true)
		return err
	}
	v.succeed()
	return nil
}

func (v *visit) Fail(err error, connected bool) {
	outcome := node.Classify(err, connected)
	if v.result.Outcome == node.Queued {
		v.result.Outcome, v.rest = outcome, nil
		return
	}
	v.result.Agent += "<" + outcome.String() + ">"
	v.rest = v.rest[1:]
}

func (v *visit) heardAll() bool { return strings.HasSuffix(v.result.Agent, ".") }

func (v *visit) succeed() { v.result.Outcome, v.rest = node.Crawled, v.rest[1:] }
