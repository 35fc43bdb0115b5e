package command

import "testing"

func TestALiveLineKeepsTheWholeFieldsThatFit(t *testing.T) {
	const line = "1é3s  1,200 found  7 crawled"
	for width, want := range map[int]string{80: line, 28: line, 27: "1é3s  1,200 found", 17: "1é3s  1,200 found", 16: "1é3s", 2: "1é", 0: ""} {
		if got := fit(line, width); got != want {
			t.Errorf("in %d columns: got %q, want %q", width, got, want)
		}
	}
}
