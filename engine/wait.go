package engine

import "time"

// A wait for a budget is taken off a visit's clock, so that a node which we slowed
// can finish. A node with nothing more to send was not slowed, and must not gain
// from the wait: it would sit on its turn for a timeout, and so would each one
// behind it. So the time gained lasts only while the node keeps sending.
const (
	// A lull is this part of an exchange's patience, with under lullBytes received.
	lullsInPatience = 16
	lullBytes       = 1 << 10
)

// Waited takes a wait for a budget, which has just ended, off the visit's clock.
func (v *Visit) Waited(wait time.Duration) {
	if wait > 0 {
		v.Excuse(wait)
		v.waited += wait
		v.Heard(lullBytes)
	}
}

// Heard notes that n bytes have come.
func (v *Visit) Heard(n int) {
	if v.waited == 0 {
		return
	}
	v.sinceLull += n
	if v.sinceLull >= lullBytes {
		v.sinceLull = 0
		v.lullEnd = time.Since(v.began) + v.patience/lullsInPatience
	}
}

// Due returns when the exchange is overdue if nothing more comes. That is its
// deadline, unless it has waited for a budget.
func (v *Visit) Due() time.Time {
	if v.waited == 0 {
		return v.Deadline
	}
	afterLull := v.Deadline.Sub(v.began.Add(v.lullEnd))
	return v.Deadline.Add(-min(max(afterLull, 0), v.waited))
}
