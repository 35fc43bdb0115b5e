package report

import (
	"fmt"
	"math"

	"github.com/netcrawl/netcrawl/engine/audit"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// Audit is a crawl's own error: what second tries showed of the visits that gave no valid reply.
type Audit struct {
	Failures    int     `json:"failures"`
	Rechecked   int     `json:"rechecked"`
	Overturned  int     `json:"overturned"`
	WrongAtMost float64 `json:"wrong_at_most"` // the share of the failures that stand, at 95%
}

// audit doubts every failure that no run accounts for, as in a file from before there was an audit.
func (c *Crawl) audit() *Audit {
	if c.Run.Origin.Started.IsZero() {
		return nil
	}
	standing := 0
	for outcome, n := range c.Counts() {
		if audit.IsFailure(node.Outcome(outcome)) {
			standing += n
		}
	}
	a := c.Run.Audit
	unaudited := max(standing-a.Standing, 0)
	wrong := min(text.Ratio(a.Doubtful+float64(unaudited), standing), 1)
	return &Audit{a.Failures + unaudited, a.Rechecked, a.Overturned, math.Ceil(wrong*1e4) / 1e4}
}

// String returns one sentence.
func (a *Audit) String() string {
	failures := text.Plural(a.Failures, "failure")
	if a.Rechecked == 0 {
		return fmt.Sprintf("Of %s, none was tried again, so any may be our own trouble.", failures)
	}
	tried := fmt.Sprintf("%s of %s were tried again", text.Count(a.Rechecked), failures)
	switch {
	case a.Failures == 1:
		tried = "The one failure was tried again"
	case a.Rechecked == a.Failures:
		tried = "All " + failures + " were tried again"
	case a.Rechecked == 1:
		tried = "1 of " + failures + " was tried again"
	}
	switch bound := math.Ceil(a.WrongAtMost*1e3) / 10; {
	case a.Overturned == 0 && bound == 0:
		return tried + ", and none answered."
	case a.Overturned == 0:
		return fmt.Sprintf("%s, and none answered: at most %v%% are wrong.", tried, bound)
	case bound == 0:
		return fmt.Sprintf("%s, and the second try corrected %s.", tried, text.Count(a.Overturned))
	default:
		return fmt.Sprintf("%s, and the second try corrected %s: at most %v%% of those that stand are wrong.", tried, text.Count(a.Overturned), bound)
	}
}
