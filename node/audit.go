package node

// Audit is what second tries have shown of a crawl's failures. A failure is a
// visit that gave no valid reply.
type Audit struct {
	Failures   int `json:"failures"`   // nodes whose first visit was one
	Rechecked  int `json:"rechecked"`  // those of them that were tried again
	Overturned int `json:"overturned"` // those that then ended otherwise

	Standing int     `json:"standing"` // nodes whose result is a failure
	Doubtful float64 `json:"doubtful"` // at 95%, no more of those are wrong
}

// Plus returns the audit of two runs, or of two hosts.
func (a Audit) Plus(b Audit) Audit {
	return Audit{
		Failures:   a.Failures + b.Failures,
		Rechecked:  a.Rechecked + b.Rechecked,
		Overturned: a.Overturned + b.Overturned,
		Standing:   a.Standing + b.Standing,
		Doubtful:   a.Doubtful + b.Doubtful,
	}
}

// WrongAtMost returns the share of the failures that stand which may be wrong.
func (a Audit) WrongAtMost() float64 { return min(a.Doubtful/float64(max(a.Standing, 1)), 1) }
