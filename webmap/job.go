// Package webmap reads a web site to find its links to other domains.
//
// Make a [Job] with [NewJob], and give it to an [Indexer]. The indexer walks the
// site's pages, obeying robots.txt, and returns a [Summary] of the links. The
// package does not know where jobs come from, or how their results are kept.
package webmap

import (
	"context"
	"strings"
)

// Job is one domain to index. Its JSON is the payload of MTIWP's Index.
type Job struct {
	Domain string `json:"domain"` // registered domain, in ASCII form
	// Start holds where to enter: whole URLs, or paths. A path, which may begin
	// with "//host:port", is tried by https, and then by http.
	Start    []string `json:"start"`
	MaxPages int      `json:"max_pages"`
	DelayMS  int      `json:"delay_ms"` // between requests; a longer Crawl-delay wins
	TimeMS   int      `json:"time_ms"`  // for the whole job
}

// Summary is a job's result. Its JSON is the payload of MTIWP's Summary.
type Summary struct {
	Domain string `json:"domain"`
	Status Status `json:"status"`
	Detail string `json:"detail,omitempty"` // why it failed or was cut short, or a note
	Pages  int    `json:"pages"`
	Links  []Link `json:"links,omitempty"` // in order of domain
}

// notePrefix begins the detail of a site that was read whole. The first workers
// gave a detail only for a limit, so any other means that something was missed.
const notePrefix = "note: "

// These notes tell how a site was reached. Any other tells of a page that showed no links.
const (
	waitedNote = notePrefix + "waited "
	laxNote    = notePrefix + "read with --lax-tls, past "
)

// CutShort reports whether the site was read only in part, so that it may have more links.
func (s Summary) CutShort() bool {
	return s.Status == Indexed && s.Detail != "" && !strings.HasPrefix(s.Detail, notePrefix)
}

// Conclusive reports whether a link that s lacks is not on the site. A page that
// was missed may hold it, and so may one that a wall or a challenge stood in for.
func (s Summary) Conclusive() bool {
	harmless := strings.Count(s.Detail, waitedNote) + strings.Count(s.Detail, laxNote)
	return s.Status == Indexed && !s.CutShort() && strings.Count(s.Detail, notePrefix) == harmless
}

// Link stands for all of a site's links to one other domain.
type Link struct {
	Domain string   `json:"domain"`
	Count  int      `json:"count"`
	URLs   []string `json:"urls"` // the first few that were linked to
}

// Status tells how a job ended.
type Status string

// The statuses. All but Indexed mean that no page could be read.
const (
	Indexed      Status = "indexed"
	DNSError     Status = "dns_error"
	ConnectError Status = "connect_error"
	TLSError     Status = "tls_error"
	RobotsDenied Status = "robots_denied"
	HTTPError    Status = "http_error"
	Excluded     Status = "excluded" // by the address policy
)

// IndexFunc runs a job. Its error is ctx's or an [*OutageError], and then the
// summary means nothing.
type IndexFunc func(ctx context.Context, job Job) (Summary, error)

// Source is a coordinator as its workers see it. It is safe for concurrent use.
type Source interface {
	// Lease waits for a job. It returns io.EOF once the map is over.
	Lease(ctx context.Context) (Job, error)
	// Complete ends a lease with its result, which it checks as a stranger's.
	// A result for a domain that is not leased is ignored.
	Complete(Summary)
	// Return ends a lease with no result, so that the job goes to another worker.
	Return(Job)
}
