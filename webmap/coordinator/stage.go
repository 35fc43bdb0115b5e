package coordinator

import "github.com/netcrawl/netcrawl/webmap/store"

// stageWindow is how many scans decide the stage, so that one odd site does not.
const stageWindow = 100

// novelty weighs new domains against known ones, over the latest scans with links.
type novelty struct {
	recent  []store.Scan
	balance int // new, less known
}

func (n *novelty) add(scan store.Scan) {
	if scan.New+scan.Known == 0 {
		return
	}
	n.recent = append(n.recent, scan)
	n.balance += scan.New - scan.Known
	if len(n.recent) > stageWindow {
		oldest := n.recent[0]
		n.recent = n.recent[1:]
		n.balance -= oldest.New - oldest.Known
	}
}

// stage returns the stage after a scan. A map with nothing queued has stopped
// growing, whatever its last links were.
func (n *novelty) stage(rescan bool, queued int) store.Stage {
	switch {
	case rescan:
		return store.Rescanning
	case n.balance < 0 || queued == 0:
		return store.Saturation
	}
	return store.Growth
}
