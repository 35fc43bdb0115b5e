package stats

import (
	"slices"
	"testing"

	"github.com/netcrawl/netcrawl/node"
)

func TestCutListsAreCountedByTheMostThatIsKnownOfThem(t *testing.T) {
	s := NewFileTally().Summarize(slices.Values([]*Share{
		{Share: node.Share{Outcome: node.ListWhole}, Count: 1},
		{Share: node.Share{Outcome: node.ListTimeout, PongCount: 500, HasPongCount: true}, Count: 20},
		{Share: node.Share{Outcome: node.ListCut}, Count: 30},
		{Share: node.Share{Outcome: node.BrowseDisabled, PongCount: 7, HasPongCount: true}},
	}))
	if s.CutNodes != 2 || s.CutCount != 530 {
		t.Errorf("%d lists were cut, with %d files", s.CutNodes, s.CutCount)
	}
}
