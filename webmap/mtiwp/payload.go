package mtiwp

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/webmap"
)

const (
	// partSize is what a part of a list aims for. It is far below maxPayload
	// because a heartbeat cannot overtake a packet that has begun.
	partSize = 4 << 10
	// maxItem leaves room in a packet for the fields around one list item.
	maxItem = 56 << 10
	// maxJobSize bounds the payloads of one job.
	maxJobSize = 1 << 20
	// maxDenySize bounds the payloads that hold denied ranges, which do not count as their job's.
	maxDenySize = 256 << 20
	// maxSummarySize bounds the payloads of a connection's unfinished summaries.
	maxSummarySize = 16 << 20
	// maxDomain is DNS's limit, in bytes.
	maxDomain = 253
	// maxDetail bounds a summary's detail, in characters.
	maxDetail = 500
)

type indexPart struct {
	webmap.Job
	Deny []frontier.Range `json:"deny,omitempty"` // for the whole connection
	More bool             `json:"more,omitempty"`
}

type summaryPart struct {
	webmap.Summary
	More bool `json:"more,omitempty"`
}

type goodbye struct {
	Finished bool `json:"finished"`
}

type payload interface {
	indexPart | summaryPart | goodbye | protocolError | *protocolError | webmap.Link | string
}

func encode[T payload](v T) []byte {
	b, _ := json.Marshal(v) // strings and integers cannot fail
	return b
}

func decode[T payload](p packet) (T, error) {
	var v T
	if err := json.Unmarshal(p.payload, &v); err != nil {
		return v, violation(codeBadPayload, "%v on %v is not the JSON object expected: %v", p.method, p.channel, err)
	}
	return v, nil
}

// split cuts a list into at least one run, each of about partSize when encoded
// in an object of the given overhead. To stay within the protocol's limits it
// leaves out, and counts, items over maxItem and those past budget.
func split[T payload](items []T, overhead, budget int) (runs [][]T, omitted int) {
	run, size := []T{}, 0
	budget -= overhead
	for _, item := range items {
		n := len(encode(item)) + len(",")
		if n > maxItem || n+overhead > budget {
			omitted++
			continue
		}
		if size > 0 && overhead+size+n > partSize {
			runs = append(runs, run)
			run, size = nil, 0
			budget -= overhead
		}
		run = append(run, item)
		size += n
		budget -= n
	}
	return append(runs, run), omitted
}

// jobParts returns the payloads of a job's Index packets.
func jobParts(job webmap.Job) [][]byte {
	part := indexPart{Job: job, More: true}
	part.Start = nil
	runs, _ := split(job.Start, len(encode(part)), maxJobSize) // any one start is enough
	parts := make([][]byte, len(runs))
	for i, run := range runs {
		part.Start, part.More = run, i < len(runs)-1
		parts[i] = encode(part)
	}
	return parts
}

// denyParts returns the payloads of the Index packets that go before those of a connection's first job.
func denyParts(job webmap.Job, denied []frontier.Range) (parts [][]byte) {
	const perPart = partSize / len(`"192.168.100.200/32",`)
	job.Start = []string{}
	for run := range slices.Chunk(denied, perPart) {
		parts = append(parts, encode(indexPart{Job: job, Deny: run, More: true}))
	}
	return parts
}

// summaryParts returns the payloads of a result's Summary packets.
func summaryParts(summary webmap.Summary) [][]byte {
	const note = "some links were too large to send; "
	part := summaryPart{summary, true}
	part.Links = nil
	part.Detail = fmt.Sprintf("%.*s", maxDetail, part.Detail)
	runs, omitted := split(summary.Links, len(encode(part))+len(`"links":[],"detail":"",`+note), maxSummarySize)
	if omitted > 0 {
		part.Detail = strings.TrimSuffix(note+part.Detail, "; ") // first, so that the summary counts as cut short
	}
	parts := make([][]byte, len(runs))
	for i, run := range runs {
		part.Links, part.More = run, i < len(runs)-1
		parts[i] = encode(part)
	}
	return parts
}
