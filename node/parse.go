package node

import "fmt"

// ParseOutcome returns the outcome that is stored or sent as these words.
func ParseOutcome(status, reason string) (Outcome, error) {
	for o := range Crawled + 1 {
		if o.Reason() == reason && o.Status().String() == status {
			return o, nil
		}
	}
	return 0, fmt.Errorf("%.40q is no status and reason", status+" "+reason)
}

// ParseShareOutcome returns the share outcome that is stored or sent as these words.
func ParseShareOutcome(status, reason string) (ShareOutcome, error) {
	for o := range BrowseInterrupted + 1 {
		if o.Reason() == reason && o.Status().String() == status {
			return o, nil
		}
	}
	return 0, fmt.Errorf("%.40q is no status and reason of a file list", status+" "+reason)
}

// ParseRole undoes [Role.String].
func ParseRole(word string) (Role, error) {
	for r := range Ultrapeer + 1 {
		if r.String() == word {
			return r, nil
		}
	}
	return 0, fmt.Errorf("%.40q is no role", word)
}

func parseTransport(word string) (Transport, error) {
	for t := range UDP + 1 {
		if t.String() == word {
			return t, nil
		}
	}
	return 0, fmt.Errorf("%.40q is no transport", word)
}
