package monitor

import "math"

// leavesNeverListed estimates how many leaves had none of their parents among those
// that gave a list. listed[k] is how many leaves were on k lists, for k above 0, and
// share is the part of all ultrapeers that gave one.
//
// It is Good and Toulmin's estimator of unseen species, which assumes nothing of how
// many parents a leaf has. It diverges unless most ultrapeers are heard, and is then 0.
func leavesNeverListed(listed []int, share float64) int {
	if !(share > 0.5) {
		return 0
	}
	odds, unseen := (1-share)/share, 0.0
	for k := 1; k < len(listed); k++ {
		unseen -= math.Pow(-odds, float64(k)) * float64(listed[k])
	}
	return int(math.Round(unseen))
}
