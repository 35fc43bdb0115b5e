package engine

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestListsAllFinishWithinBoundedMemory(t *testing.T) {
	const limit, longest = 100, 300
	type list struct {
		*listShare
		size    int64
		waiting <-chan struct{}
		stopped bool
	}
	waits := func(l *list) bool {
		select {
		case <-l.waiting:
			return false
		default:
			return l.waiting != nil
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		memory := &listMemory{limit: limit}
		var lists []*list
		for _, size := range rapid.SliceOfN(rapid.Int64Range(1, longest), 1, 20).Draw(t, "sizes") {
			lists = append(lists, &list{listShare: memory.join(), size: size})
		}
		for len(lists) > 0 {
			able := slices.DeleteFunc(slices.Clone(lists), waits)
			if len(able) == 0 || memory.held > 2*limit+longest {
				t.Fatalf("%d of %d lists can go on, and they hold %d", len(able), len(lists), memory.held)
			}
			switch l := able[rapid.IntRange(0, len(able)-1).Draw(t, "next")]; {
			case l.held < l.size:
				l.waiting = l.grow(min(l.held+20, l.size))
			case !l.stopped:
				l.stop()
				l.stopped = true
			default:
				l.release()
				lists = slices.DeleteFunc(lists, func(other *list) bool { return other == l })
			}
		}
		if memory.held != 0 {
			t.Fatalf("%d were not given back", memory.held)
		}
	})
}
