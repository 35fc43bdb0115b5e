package audit

import (
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

func addrOf(ip, port int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, byte(ip >> 8), byte(ip)}), uint16(port))
}

func byIP(addr netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(addr.Addr(), 0) }

// trial audits refusals that come a millisecond apart, on a path that answers prove.
type trial struct {
	*Audit[int]
	now                   time.Time
	tries, wrongThatStand int
}

func runTrial(seed uint64, failures int, addr func(int) netip.AddrPort, isWrong func(int) bool) *trial {
	tr := &trial{now: time.Unix(1000+int64(seed), 0)}
	var out []*Case[int]
	tr.Audit = New(NewPath(time.Minute, byIP, tr.now), false, func(c *Case[int], verdict Verdict) {
		switch {
		case verdict == Recheck:
			out = append(out, c)
		case verdict == Stands && isWrong(c.Item):
			tr.wrongThatStand++
		}
	}, tr.now)
	for i := 0; i < failures || tr.Len() > 0; i++ {
		tr.now = tr.now.Add(time.Millisecond)
		patience := time.Duration(0)
		if i < failures {
			tr.Add(Failure{Addr: addr(i), Outcome: node.Refused, Span: Span{tr.now, tr.now}}, i)
			patience = time.Minute
		}
		if i%50 != 0 {
			continue
		}
		tr.path.Answered(addrOf(0, 1), node.TCP, tr.now, tr.now)
		for _, c := range out {
			tr.tries++
			tr.Rechecked(c, map[bool]node.Outcome{false: node.Refused, true: node.Crawled}[isWrong(c.Item)], tr.now)
		}
		out = nil
		tr.Review(tr.now, patience)
	}
	return tr
}

func distinct(i int) netip.AddrPort { return addrOf(i+1, 1) }

func TestTrueFailuresCostASmallSampleAndNoOutage(t *testing.T) {
	tr := runTrial(1, 13_000, distinct, func(int) bool { return false })
	if outages := tr.path.Findings(tr.now).Outages; tr.tries > 800 || tr.Doubtful() != 3*widestGap || len(outages) > 0 {
		t.Errorf("%d tries leave %v in doubt, with the outages %v", tr.tries, tr.Doubtful(), outages)
	}
}

func TestTheBoundHoldsForAnyShareOfWrongFailures(t *testing.T) {
	const runs = 40
	broken := 0
	for seed := range uint64(runs) {
		dice := rand.New(rand.NewPCG(seed, 0))
		share, wrong := dice.Float64()*dice.Float64()/20, make([]bool, 5000)
		for i := range wrong {
			wrong[i] = dice.Float64() < share
		}
		if tr := runTrial(seed, len(wrong), distinct, func(i int) bool { return wrong[i] }); float64(tr.wrongThatStand) > tr.Doubtful() {
			broken++
		}
	}
	if broken > runs/20 {
		t.Errorf("it was broken in %d of %d runs", broken, runs)
	}
}

func TestAStretchOfWrongFailuresIsSweptAndIsAnOutageOnlyIfManyVoicesSaySo(t *testing.T) {
	for outages, addr := range []func(int) netip.AddrPort{func(i int) netip.AddrPort { return addrOf(1, i+1) }, distinct} {
		tr := runTrial(1, 10_000, addr, func(i int) bool { return 6000 <= i && i < 6300 })
		if got := tr.path.Findings(tr.now).Outages; tr.wrongThatStand > 0 || len(got) != outages {
			t.Errorf("%d wrong failures stand, with the outages %v", tr.wrongThatStand, got)
		}
	}
}

func TestOneVoiceCannotCrowdOutTheWitnesses(t *testing.T) {
	var w Witnesses
	now := time.Unix(0, 0)
	w.Add(addrOf(1, 1), byIP(addrOf(1, 1)), 0, now)
	for port := range 1000 {
		now = now.Add(time.Second)
		w.Add(addrOf(2, port), byIP(addrOf(2, port)), 0, now)
	}
	if w.Len() != 1+perVoice || w.list[0].addr != addrOf(1, 1) {
		t.Errorf("the witnesses are %v", w.list)
	}
}

func TestSpansStayInOrderAndCoverAllThatWasAdded(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		var all, added spans
		for range 10 {
			from := time.Unix(dice.Int64N(100), 0)
			added = append(added, Span{from, from.Add(time.Duration(dice.IntN(8)) * time.Second)})
			all.add(added[len(added)-1])
		}
		for i := 1; i < len(all); i++ {
			if all[i-1].touches(all[i]) || !all[i-1].To.Before(all[i].From) {
				t.Fatalf("%v gave %v", added, all)
			}
		}
		for _, s := range added {
			if !all.touch(Span{s.From, s.From}) || !all.touch(Span{s.To, s.To}) {
				t.Fatalf("%v lacks %v", all, s)
			}
		}
	}
}

func TestAPathWhoseControlsPassHasNoOutageWheneverAVisitIsDue(t *testing.T) {
	for due := -5 * time.Second; due < time.Minute; due += 700 * time.Millisecond {
		start := time.Unix(1000, 0)
		path := NewPath(time.Minute, byIP, start)
		path.Answered(distinct(0), node.TCP, start, start)
		for now := start; now.Sub(start) < 10*time.Second; now = now.Add(50 * time.Millisecond) {
			path.Grace(distinct(1), start, now.Add(due), now)
			for _, addr := range path.Controls(now) {
				path.Passed(addr, now, now)
			}
			if found := path.Findings(now); len(found.Outages) > 0 {
				t.Fatalf("with a visit due in %v, got %+v", due, found)
			}
		}
	}
}
