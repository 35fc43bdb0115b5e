package gnutella

import (
	"bytes"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

// maxDetail is our limit on the text of a refusal, or of another protocol's reply.
const maxDetail = 256

// maxDetails is how many different details a scratch remembers.
const maxDetails = 1024

// detail returns remarks that hold the first line of p, or nil if that is empty.
// Refusals repeat a few texts, so remembering them saves their allocations.
func (s *scratch) detail(p []byte) *node.Remarks {
	p = trim(p)
	p, _, _ = bytes.Cut(p[:min(len(p), maxDetail)], []byte("\n"))
	remarks, ok := s.details[string(p)]
	if !ok {
		if s.details == nil || len(s.details) == maxDetails {
			s.details = map[string]*node.Remarks{}
		}
		remarks = node.NewRemarks(validText(trim(p), maxDetail), "")
		s.details[string(p)] = remarks
	}
	return remarks
}

// readHeaders returns every header of a block that ends in a newline.
func readHeaders(block []byte) node.Headers {
	var list node.HeaderList
	for len(block) > 0 {
		var name, value []byte
		name, value, block = nextHeader(block)
		list.Add(string(name), string(unfold(value)))
	}
	return list.Headers()
}

// parseLiveSince reads a date such as "Fri, 10 May 2024 11:48:56 +0000". It
// returns zero for anything else.
func parseLiveSince(value []byte) node.UnixTime {
	layout := "Mon, 2 Jan 2006 15:04:05 -0700"
	if bytes.HasSuffix(value, []byte("GMT")) {
		layout = "Mon, 2 Jan 2006 15:04:05 GMT"
	}
	date, err := time.ParseInLocation(layout, string(value), time.UTC)
	if err != nil {
		return 0
	}
	return node.UnixTimeOf(date)
}
