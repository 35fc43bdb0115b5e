package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func mustPlan(t *testing.T, options Options, budget int) *Plan {
	t.Helper()
	p, err := newPlan(options, capacity{sockets: budget})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPlanFollowsTheOptionsAndTheDescriptorLimit(t *testing.T) {
	for _, c := range []struct {
		options    Options
		budget     int
		want, note string
	}{
		{Options{Preset: sweep}, 19_968, "300/100 3000/1000 9000/3000 30000/10000 59904/19968", ""},
		{Options{Preset: sweep}, 992, "300/100 2976/992", ""},
		{Options{Preset: sweep}, 32, "96/32", ""},
		{Options{Preset: sweep}, 1 << 20, "300/100 3000/1000 9000/3000 30000/10000 90000/30000", ""},
		{Options{Preset: sweep, Delay: 10 * time.Millisecond}, 20_000, "15000/100 60000/1000", ""},
		{Options{Preset: sweep, Sockets: []int{5000, 50, 9000}}, 3000, "150/50 9000/3000", "stand in for 5,000 and 9,000"},
		{Options{Preset: snapshot, Nodes: 500}, 3000, "500/3000", "stand in for 10,000"},
	} {
		p := mustPlan(t, c.options, c.budget)
		var sizes []string
		for _, s := range p.Scenarios {
			sizes = append(sizes, fmt.Sprintf("%d/%d", s.Nodes, s.Sockets))
		}
		got, note := strings.Join(sizes, " "), strings.Join(p.notes, "")
		if got != c.want || !strings.Contains(note, c.note) || (note == "") != (c.note == "") {
			t.Errorf("%+v within %d: got %s and %q, want %s and %q", c.options, c.budget, got, note, c.want, c.note)
		}
	}
}

func TestBadOptionsNameTheWayOut(t *testing.T) {
	for want, options := range map[string]Options{
		"sweep or snapshot":              {Preset: "long"},
		"100,1000":                       {Sockets: []int{1, 0}},
		`"reactor" "goroutine" "thread"`: {Preset: sweep, Engines: []string{"epoll"}},
		"up to a minute":                 {Delay: time.Hour},
		"compares no engines":            {Preset: snapshot, Delay: time.Second},
		"name a netcrawl program":        {Against: t.TempDir()},
	} {
		if _, err := newPlan(options, capacity{sockets: 100}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s in it", options, err, want)
		}
	}
}

func TestSweepEndsWhereMemoryWouldRunOut(t *testing.T) {
	counts, ceiling := ladder(time.Minute, capacity{sockets: 1 << 20, memory: 1 << 30})
	if !slices.Equal(counts, []int{100, 1000, 3000, 8192}) || ceiling != byMemory {
		t.Errorf("got %v, limited by %q", counts, ceiling)
	}
}

func TestContendersAreAllUnlessChosen(t *testing.T) {
	program, _ := standIn(t, "")
	for want, options := range map[string]Options{
		"reactor thread":           {Engines: []string{thread, reactor, thread}},
		"reactor goroutine thread": {Preset: sweep},
		"thread other":             {Preset: sweep, Engines: []string{thread}, Against: program},
	} {
		var names []string
		for _, c := range mustPlan(t, options, 100).Scenarios[0].Contenders {
			names = append(names, c.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%+v: got %s, want %s", options, got, want)
		}
	}
}

func TestEachContenderGoesFirstInTurn(t *testing.T) {
	a, b, c := new(row), new(row), new(row)
	for repeat, want := range [][]*row{{a, b, c}, {b, c, a}, {c, a, b}, {a, b, c}} {
		if !slices.Equal(rotated([]*row{a, b, c}, repeat), want) {
			t.Errorf("repeat %d is in the wrong order", repeat)
		}
	}
}
