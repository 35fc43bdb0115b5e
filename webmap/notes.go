package webmap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// notes gathers what a summary's detail must say: why a job failed, what it
// missed, and why a site that it read gave no links.
type notes struct {
	domain   string
	worst    *failure        // the most telling so far
	limits   []string        // that were met
	missed   map[string]miss // by URL less its scheme
	reached  map[string]bool // by twinKey
	nofollow int             // pages that said it
	dull     string          // why the first URL that led nowhere did
	blank    string          // why the first page that showed nothing did
}

// miss is a page that may be there, and was not read whole.
type miss struct {
	url   location
	cause *failure
}

func (n *notes) cut(limit string) {
	if !slices.Contains(n.limits, limit) {
		n.limits = append(n.limits, limit)
	}
}

func (n *notes) ended(l *limit) {
	n.cut(l.detail)
	f := &failure{status: cmp.Or(l.status, HTTPError), detail: l.detail}
	if n.worst == nil || l.status != "" && !n.worst.outranks(f) {
		n.worst = f
	}
}

func (n *notes) failed(u location, f *failure) {
	if f.outranks(n.worst) {
		n.worst = f
	}
	if !f.lasting {
		n.missed[u.schemeless()] = cmp.Or(n.missed[u.schemeless()], miss{u, f})
	} else if f.status != DNSError { // which www may mend
		n.dull = cmp.Or(n.dull, f.detail)
	}
}

// answered notes that the site has said what is at u, by one scheme or the other.
func (n *notes) answered(u location) {
	delete(n.missed, u.schemeless())
	n.reached[twinKey(u, n.domain)] = true
}

// misses returns why each page was missed. Of a domain and its www, only one need have a server.
func (n *notes) misses() []string {
	causes := map[string]string{}
	for _, m := range n.missed {
		key := twinKey(m.url, n.domain)
		if !m.cause.unreached() || !n.reached[key] {
			causes[key] = min(cmp.Or(causes[key], m.cause.detail), m.cause.detail) // whatever the map's order
		}
	}
	return slices.Collect(maps.Values(causes))
}

// barren notes why a URL gave no links.
func (n *notes) barren(u location, why string) { n.dull = cmp.Or(n.dull, about(u, why)) }

func about(u location, what string) string { return fmt.Sprintf("%.150s %s", u.href, what) }

func (n *notes) page(u location, p page, body []byte) {
	switch {
	case p.nofollow:
		n.nofollow++
	case p.cut:
		n.cut("markup limit")
	case slices.ContainsFunc(p.links, func(to location) bool { return to.href != u.href }): // "#top" leads nowhere
	case p.scripted:
		n.blank = cmp.Or(n.blank, about(u, "has no links without its scripts"))
	case len(body) == 0:
		n.blank = cmp.Or(n.blank, about(u, "is empty"))
	case !isText(body):
		n.blank = cmp.Or(n.blank, about(u, "is not text"))
	}
}

// unreadable is the detail of a body that could not be read to its end.
func unreadable(u location, err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("timed out")
	}
	return fmt.Sprintf("%.150s broke off: %v", u.href, err)
}

// detail is that of a site that answered. What cut it short comes before any
// note, which is how [Summary.CutShort] tells them apart.
func (n *notes) detail(c *client, linked bool) string {
	parts := slices.Clone(n.limits)
	if causes := n.misses(); len(causes) > 0 {
		parts = append(parts, fmt.Sprintf("missed %s: %s", pages(len(causes)), slices.Min(causes)))
	}
	if n.nofollow > 0 {
		parts = append(parts, notePrefix+"nofollow on "+pages(n.nofollow))
	}
	if c.backOffs > 0 {
		parts = append(parts, fmt.Sprintf("%s%v for Retry-After", waitedNote, c.backedOff.Round(time.Millisecond)))
	}
	if c.lax != "" {
		parts = append(parts, laxNote+c.lax)
	}
	if n.blank != "" {
		parts = append(parts, notePrefix+n.blank)
	} else if !linked && n.dull != "" {
		parts = append(parts, notePrefix+n.dull)
	}
	// Long parts give way from the last, so that each is at least named.
	const separator, least = "; ", 48
	over := len(strings.Join(parts, separator)) - MaxDetail
	for i, part := range slices.Backward(parts) {
		drop := max(0, min(over, len(part)-least))
		parts[i] = part[:len(part)-drop]
		over -= drop
	}
	return clip(strings.Join(parts, separator))
}

func pages(n int) string {
	if n == 1 {
		return "1 page"
	}
	return fmt.Sprint(n, " pages")
}
