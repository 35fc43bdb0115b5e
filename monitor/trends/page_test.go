package trends

import "testing"

func TestOnlyKnownQuantilesAreNamed(t *testing.T) {
	for want, s := range map[string]*summary{
		"Of those over 2.0 s, under 25% have been seen to end.":            {Floor: 2},
		"Of those over 2.0 s, 25% end within 4.0 s; 75% end within 9.0 s.": {Floor: 2, P25: new(4.0), P75: new(9.0)},
	} {
		if got := s.quantiles(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
