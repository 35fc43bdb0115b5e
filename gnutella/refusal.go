package gnutella

import (
	"bytes"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/node"
)

// codeShielded is gtk-gnutella's refusal for being a leaf, although it is a 2xx.
const codeShielded = 204

// judge classifies a reply that lists no neighbours.
func judge(code uint16, text []byte) node.Outcome {
	switch {
	case code == 200, code == 593: // 593 is LimeWire's answer to a crawler
		return node.Crawled
	case code == 503:
		return node.Busy
	case code == 429, code == 403 && bytes.Contains(bytes.ToLower(text), []byte("too frequent")):
		return node.RateLimited
	}
	return node.Rejected
}

// mayBrowse reports whether a node's handshake leaves us welcome to ask for its
// files: it accepted, or refused only because it is full, a leaf, or on the other network.
func mayBrowse(r *node.Result) bool {
	if r.Outcome == node.Busy || r.Outcome == node.OtherNetwork || r.Outcome == node.Rejected && r.Code == codeShielded {
		return !refusesUs(r.Remarks.Get().Detail)
	}
	return r.Outcome == node.Crawled
}

// refusesUs reports whether a refusal's text speaks of the caller, whatever its code says.
func refusesUs(detail string) bool {
	detail = strings.ToLower(detail)
	signs := []string{"banned", "blocked", "denied", "forbidden", "hostile", "refused", "too frequent", "too often"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(detail, sign) })
}

// lateHeaders returns the whole lines that have come after Shareaza's "Wrong Protocol"
// reply, which has an empty line before its headers. For any other it returns headers.
func lateHeaders(text, headers, rest []byte) []byte {
	if !equalFold(trim(text), "Wrong Protocol") || len(trim(headers)) > 0 {
		return headers
	}
	rest = rest[:min(len(rest), maxReply)]
	if end := replyEnd(rest, 0); end > 0 {
		return rest[:end]
	}
	return rest[:bytes.LastIndexByte(rest, '\n')+1]
}
