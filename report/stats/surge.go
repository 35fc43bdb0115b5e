package stats

import (
	"fmt"
	"iter"
	"math"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// Visit is when a node was found and dialled, and what came of it.
type Visit struct {
	Found, Started uint32 // milliseconds into the crawl
	Outcome        node.Outcome
	ListedAs       node.Role
}

// A surge is a stretch in which surgeRise more of the visits time out than
// before it. With surgeVisits on each side, chance gives that at over 5 sigma.
const (
	surgeBins   = 200
	surgeVisits = 200
	surgeRise   = 0.25
)

type timeouts struct{ visits, timedOut int }

func (t timeouts) share() float64 { return text.Ratio(t.timedOut, t.visits) }

// FindSurge describes the strongest surge, or returns "". Visits count in order
// of discovery, which is that of dialling: timeouts always end last, and a
// resumed crawl begins with the ones that were under way. Each role counts
// apart, since leaves are dialled last and are more often dead.
func FindSurge(nodes int, visits iter.Seq[Visit]) string {
	var (
		until [node.Ultrapeer + 1][surgeBins + 1]timeouts // the sums of the bins before each
		began [node.Ultrapeer + 1][surgeBins + 1]uint32   // when each bin's first visit did
	)
	i := -1
	for v := range visits {
		i++
		if v.Outcome.Status() != node.StatusUntried {
			b := int64(i) * surgeBins / int64(nodes)
			bin := &until[v.ListedAs][b+1]
			if bin.visits == 0 {
				began[v.ListedAs][b] = v.Started
			}
			bin.visits++
			if v.Outcome == node.ConnectTimeout || v.Outcome == node.Timeout {
				bin.timedOut++
			}
		}
	}
	description, strongest := "", 0.0
	for role := range until {
		sums := &until[role]
		for i := 1; i <= surgeBins; i++ {
			sums[i] = timeouts{sums[i].visits + sums[i-1].visits, sums[i].timedOut + sums[i-1].timedOut}
		}
		for from, before := range sums {
			for _, end := range sums[from:] {
				during := timeouts{end.visits - before.visits, end.timedOut - before.timedOut}
				rise := during.share() - before.share()
				if min(before.visits, during.visits) < surgeVisits || rise < surgeRise {
					continue
				}
				if strength := rise / math.Sqrt(1/float64(before.visits)+1/float64(during.visits)); strength >= strongest {
					strongest = strength
					description = fmt.Sprintf("Timeouts surged from %.0f%% to %.0f%% of visits, %s s into the crawl. "+
						"That usually means that a NAT or firewall table filled; lower Config.Rate or Config.Sockets.",
						100*before.share(), 100*during.share(), text.Number(float64(began[role][from])/1000))
				}
			}
		}
	}
	return description
}
