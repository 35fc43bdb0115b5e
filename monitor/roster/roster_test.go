package roster

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/node"
)

const (
	epoch Time = 1_900_000_000_000
	tick       = 100 * time.Millisecond
	probe      = 70 * time.Second
)

// bench is a roster whose nodes answer a tick later, and by TCP only.
type bench struct {
	*Roster
	now      Time
	outcomes map[netip.AddrPort]node.Outcome // of a connect; by default, accepted
	pings    map[netip.AddrPort][]Time
	dials    []Dial
	full     bool // there is no socket
	changes  []Change
}

func addr(i int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{203, 0, byte(i >> 8), byte(i)}), 6346)
}

func newBench(nodes int, past Past) *bench {
	b := &bench{now: epoch, outcomes: map[netip.AddrPort]node.Outcome{}, pings: map[netip.AddrPort][]Time{}}
	b.Roster = New(Config{
		Every: 10 * time.Minute, Probe: probe, Timeout: time.Minute, MaxNodes: 1000, Network: b, Voice: func(a netip.AddrPort) netip.AddrPort { return a },
		Vendor: func(agent string) string { return agent },
		Allows: func(ip netip.Addr) bool { return ip != addr(13).Addr() }, Record: func(c Change) { b.changes = append(b.changes, c) },
	}, past, b.now)
	for i := range nodes {
		b.Sighted(b.now, Sighting{Addr: addr(i), Asked: b.now})
	}
	return b
}

func (b *bench) Ping(addr netip.AddrPort) bool {
	b.pings[addr] = append(b.pings[addr], b.now)
	return true
}

func (b *bench) Connect(d Dial) bool {
	if !b.full {
		b.dials = append(b.dials, d)
	}
	return !b.full
}

func (b *bench) run(d time.Duration) {
	for end := b.now.Add(d); b.now < end; {
		b.now = b.now.Add(tick)
		for _, d := range b.dials {
			outcome, set := b.outcomes[d.Addr]
			if !set {
				outcome = node.Closed
			}
			b.Dialled(b.now, d, outcome)
		}
		b.dials = nil
		b.Tick(b.now)
	}
}

func only[C Change](changes []Change) (found []C) {
	for _, change := range changes {
		if c, ok := change.(C); ok {
			found = append(found, c)
		}
	}
	return found
}

func TestChecksAreSpreadEvenlyAndStaySoAfterAStall(t *testing.T) {
	b := newBench(700, Past{})
	for range 2 {
		clear(b.pings)
		start := b.now
		b.run(2 * probe)
		var bySecond [140]int
		for _, times := range b.pings {
			for _, at := range times {
				bySecond[(at-start-1)/1000]++
			}
		}
		if least, most := slices.Min(bySecond[:]), slices.Max(bySecond[:]); least < 7 || most > 13 {
			t.Errorf("from %d to %d pings a second, want about 10", least, most)
		}
		b.now = b.now.Add(time.Hour)
		b.Tick(b.now)
	}
}

func TestANodeThatIsDownIsCheckedLessOftenAndThenForgotten(t *testing.T) {
	b := newBench(2, Past{})
	b.outcomes[addr(1)] = node.Refused
	b.run(24 * time.Hour)
	times := b.pings[addr(1)]
	for i := 3; i < len(times); i++ {
		if ratio := float64(times[i]-times[i-1]) / float64(times[i-1]-times[i-2]); ratio < 1.9 || ratio > 2.1 {
			t.Errorf("wait %d is %.2f times the one before", i, ratio)
		}
	}
	if status := b.Status(); len(times) != 11 || status.Live != 1 || status.Down != 0 {
		t.Errorf("%d checks, and then %+v", len(times), status)
	}
}

func TestANodeThatAcceptsAgainArrivesOnlyWithAValidAnswer(t *testing.T) {
	b := newBench(2, Past{})
	b.outcomes[addr(1)] = node.HostUnreachable
	b.run(10 * time.Minute)
	back := b.now
	clear(b.outcomes)
	b.run(15 * time.Minute)
	if b.Status().Live != 1 || len(b.Live()) != 2 {
		t.Errorf("after a bare accept %+v, and a crawl would start from %v", b.Status(), b.Live())
	}
	b.Sighted(b.now, Sighting{Addr: addr(1), Asked: b.now})
	ups := only[Up](b.changes)
	if len(ups) != 3 || len(only[Down](b.changes)) != 1 || ups[2].StartAfter == 0 || ups[2].StartAfter > back || ups[2].Start < back {
		t.Errorf("back at %d, and the changes are %+v", back, b.changes)
	}
}

func TestOurOwnLackOfSocketsEndsNoSession(t *testing.T) {
	b := newBench(5, Past{})
	b.outcomes[addr(1)] = node.LocalLimit
	b.run(4 * time.Minute)
	b.full = true
	b.run(5 * time.Minute)
	if waiting := b.Status().Waiting; waiting != 5 {
		t.Errorf("%d checks wait, want 5", waiting)
	}
	b.full = false
	b.run(5 * time.Minute)
	if downs := only[Down](b.changes); len(downs) > 0 {
		t.Errorf("%+v", downs)
	}
}

func TestOneFamilyMayBeOutOfReachWhileTheOtherIsWatched(t *testing.T) {
	b := newBench(5, Past{})
	six := netip.MustParseAddrPort("[2001:db8::1]:6346")
	b.Sighted(b.now, Sighting{Addr: six, Asked: b.now})
	b.outcomes[six], b.outcomes[addr(1)] = node.NetworkUnreachable, node.ConnectTimeout
	b.run(10 * time.Minute)
	downs, gaps := only[Down](b.changes), only[Gap](b.changes)
	if len(downs) != 1 || downs[0].Addr != addr(1) || len(gaps) != 1 || gaps[0].Zone != "public IPv6" || b.Status().Blind {
		t.Errorf("the ends are %+v, and the gaps %+v", downs, gaps)
	}
}

func TestARestartIsPlacedByTheServentOnlyIfOurClockAgrees(t *testing.T) {
	for told, want := range map[time.Duration]time.Duration{40 * time.Second: 41 * time.Second, -time.Hour: time.Minute, time.Hour: time.Minute} {
		b := newBench(0, Past{})
		b.Sighted(b.now, Sighting{Addr: addr(0), Asked: b.now, LiveSince: 1})
		b.run(time.Minute)
		b.Sighted(b.now, Sighting{Addr: addr(0), Asked: b.now, LiveSince: node.UnixTimeOf(epoch.Add(told).UTC())})
		downs, ups := only[Down](b.changes), only[Up](b.changes)
		if len(downs) != 1 || downs[0].End != epoch.Add(want) || downs[0].EndAfter != epoch || ups[1].Start != downs[0].End {
			t.Errorf("told %v: %+v", told, b.changes)
		}
	}
}

func TestACrawlsLateWordDoesNotUndoACheck(t *testing.T) {
	b := newBench(2, Past{})
	b.outcomes[addr(1)] = node.Refused
	b.run(3 * probe)
	b.Sighted(b.now, Sighting{Addr: addr(1), Asked: epoch})
	if live := b.Live(); len(live) != 1 {
		t.Errorf("%v are up", live)
	}
}

func TestANodeThatIsNowExcludedIsNeverChecked(t *testing.T) {
	session := Session{Start: epoch.Add(-time.Hour), EndAfter: epoch.Add(-time.Minute)}
	b := newBench(0, Past{Seen: epoch - 1, Nodes: []Known{{Addr: addr(12), Session: session}, {Addr: addr(13), Session: session}}})
	b.run(5 * time.Minute)
	if downs := only[Down](b.changes); len(b.pings) != 1 || len(downs) != 1 || downs[0].Addr != addr(13) || downs[0].EndedBy != Excluded {
		t.Errorf("pinged %v, and ended %+v", b.pings, downs)
	}
}

func TestTheRosterIsBounded(t *testing.T) {
	if live := newBench(1500, Past{}).Status().Live; live != 1000 {
		t.Errorf("%d nodes", live)
	}
}

func TestACrawlDatesLaterArrivalsOnlyInZonesThatItReached(t *testing.T) {
	b := newBench(0, Past{})
	round, _ := b.BeginRound(b.now)
	b.Sighted(b.now, Sighting{Addr: addr(0), Asked: b.now})
	round.Result, round.Answered = Finished, 1
	b.EndRound(b.now, round)
	b.run(10 * time.Minute)
	b.Sighted(b.now, Sighting{Addr: addr(1), Asked: b.now})
	b.Sighted(b.now, Sighting{Addr: netip.MustParseAddrPort("[2001:db8::1]:6346"), Asked: b.now})
	if ups := only[Up](b.changes); ups[1].StartAfter != round.Started || ups[2].StartAfter != 0 {
		t.Errorf("%+v", ups)
	}
}

func TestANodeThatIsAllowedAgainIsNotTakenToHaveBeenDown(t *testing.T) {
	left := epoch.Add(-time.Hour)
	session := Session{Start: left.Add(-time.Hour), EndAfter: left, End: left, EndedBy: Excluded}
	b := newBench(0, Past{Seen: left, Nodes: []Known{{Addr: addr(1), Session: session}}})
	b.Sighted(b.now, Sighting{Addr: addr(1), Asked: b.now})
	if ups := only[Up](b.changes); len(ups) != 1 || ups[0].StartAfter != 0 {
		t.Errorf("%+v", ups)
	}
}

func TestOnlyTwoMissesWithNoValidAnswerBetweenEndASession(t *testing.T) {
	b := newBench(3, Past{})
	for round := range 2 {
		b.run(10 * time.Minute)
		b.Missed(b.now, Miss{addr(1), b.now})
		b.Missed(b.now, Miss{addr(2), b.now})
		if round == 0 {
			b.Sighted(b.now+1, Sighting{Addr: addr(2), Asked: b.now + 1})
		}
	}
	b.run(time.Hour)
	downs := only[Down](b.changes)
	if len(downs) != 1 || downs[0].Addr != addr(1) || downs[0].EndAfter != epoch || downs[0].End != epoch.Add(10*time.Minute) || b.Status().Live != 2 {
		t.Errorf("%+v", b.changes)
	}
}

func TestTwinsThatAreMatchedLateOrOnlyOnceCountOnce(t *testing.T) {
	b, six := newBench(1, Past{}), netip.MustParseAddrPort("[2001:db8::1]:6346")
	for i, sameAs := range []netip.AddrPort{{}, addr(0), {}} {
		b.run(time.Minute)
		b.Sighted(b.now, Sighting{Addr: six, Asked: b.now, SameAs: sameAs})
		if s := b.Status(); i > 0 && (s.Live != 1 || s.Kinds[Kind{}] != 1) {
			t.Errorf("after crawl %d: %+v", i, s)
		}
	}
	if downs := only[Down](b.changes); len(downs) != 1 || downs[0].EndedBy != Excluded || downs[0].End != downs[0].Start {
		t.Errorf("%+v", downs)
	}
}
