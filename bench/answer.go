package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// sweepFindings says what the sweep shows, if it has figures.
func (r *record) sweepFindings() []string {
	steps := r.named(sweep)
	if len(steps) == 0 {
		return nil
	}
	findings := append([]string{nodeCosts(steps), socketCost(steps), topSpeed(steps)}, scalings(steps)...)
	return slices.DeleteFunc(findings, func(s string) bool { return s == "" })
}

// commonStep returns the fairest step to compare the engines at: the last one
// at which as many of them as ever held all their sockets. It is nil if there is none.
func commonStep(steps []*group) (best *group) {
	most := 0
	for _, g := range steps {
		reached := 0
		for _, row := range g.Rows {
			if row.Reached {
				reached++
			}
		}
		if reached >= most {
			best, most = g, reached
		}
	}
	return best
}

// A score is a contender's figure in each repeat.
type score struct {
	name   string
	values Series
	Spread
}

// scores leaves out the contenders that lack the figure.
func scores(steps []*group, figure func(name string) Series) (list []score) {
	for _, name := range contenders(steps) {
		values := figure(name)
		if s, ok := values.Spread(); ok {
			list = append(list, score{name, values, s})
		}
	}
	return list
}

// compare lists the scores, each with its ratio to the first, and names the ties among them.
func compare(list []score, format func(float64) string) string {
	var parts []string
	for i, s := range list {
		var remarks []string
		relative, ok := s.values.Over(list[0].values).Spread()
		if ok && relative.Min > 0 && !s.ties(list[0].Spread) {
			remarks = append(remarks, multiple(relative))
		}
		if tied := slices.IndexFunc(list[:i], func(t score) bool { return s.ties(t.Spread) }); tied >= 0 {
			remarks = append(remarks, "a tie with "+list[tied].name)
		}
		part := s.name + " " + format(s.Median)
		if len(remarks) > 0 {
			part += " (" + strings.Join(remarks, "; ") + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func multiple(s Spread) string {
	if text.Number(s.Min) == text.Number(s.Max) {
		return text.Number(s.Median) + "x"
	}
	return fmt.Sprintf("%s-%sx", text.Number(s.Min), text.Number(s.Max))
}

// nodeCosts compares the engines where they did the same job, and again under the most sockets.
func nodeCosts(steps []*group) string {
	var sentences []string
	for _, g := range slices.Compact([]*group{commonStep(steps), steps[len(steps)-1]}) {
		list := scores([]*group{g}, func(name string) Series { return g.row(name).series(CPUPerNode) })
		if len(list) > 0 {
			sentences = append(sentences, fmt.Sprintf("CPU for a node when given %s: %s.", text.Plural(g.Sockets, "socket"),
				compare(list, func(x float64) string { return text.Number(x) + " µs" })))
		}
	}
	return strings.Join(sentences, " ")
}

func socketCost(steps []*group) string {
	// An engine that falls short holds memory for sockets that it has yet to open.
	list := scores(steps, func(name string) Series {
		for _, g := range slices.Backward(steps) {
			if row := g.row(name); row.Reached {
				return socketMemory(steps[0].row(name), row)
			}
		}
		return nil
	})
	if len(list) == 0 {
		return fmt.Sprintf("The memory of a socket is not known: that takes two socket counts that an engine reaches, %s apart.", text.Count(fewestToWeigh))
	}
	return fmt.Sprintf("Memory for each further socket, at most, since its nodes are counted too: %s.",
		compare(list, func(x float64) string { return text.Bytes(uint64(max(x, 0))) }))
}

func topSpeed(steps []*group) string {
	list := scores(steps, func(name string) Series { return fastest(steps, name).series(DiscoveredRate) })
	if len(list) == 0 {
		return ""
	}
	return fmt.Sprintf("Most nodes a second: %s.", compare(list, text.Number))
}

// fastest returns the row in which a contender discovered the most nodes a second.
func fastest(steps []*group, name string) *row {
	return slices.MaxFunc(steps, func(a, b *group) int {
		return cmp.Compare(a.row(name).median(DiscoveredRate), b.row(name).median(DiscoveredRate))
	}).row(name)
}

// cause explains the steps in which a contender fell behind. In one that it
// barely missed, nothing may have been busy for long enough to show.
func cause(behind []*group, name string) string {
	i := slices.IndexFunc(behind, func(g *group) bool { return g.row(name).Limit != byUnknown })
	if i <= 0 {
		return behind[0].row(name).evidence
	}
	return fmt.Sprintf("The cause shows at %s. %s", text.Count(behind[i].Sockets), behind[i].row(name).evidence)
}

// scalings says where each contender stops, and names together those that fare alike.
func scalings(steps []*group) (sentences []string) {
	var fates []string
	names := map[string][]string{}
	for _, name := range contenders(steps) {
		fate := scaling(steps, name)
		if names[fate] == nil {
			fates = append(fates, fate)
		}
		names[fate] = append(names[fate], name)
	}
	for _, fate := range fates {
		last := len(names[fate]) - 1
		subject := names[fate][last]
		if last > 0 {
			subject = fmt.Sprintf("Each of %s and %s", strings.Join(names[fate][:last], ", "), subject)
		}
		sentences = append(sentences, subject+" "+fate)
	}
	return sentences
}

// scaling says where a contender stops, and why, in words that follow its name. A step
// that fell behind below one that kept up met a slow spell of the machine, and no limit.
func scaling(steps []*group, name string) string {
	steps = slices.DeleteFunc(slices.Clone(steps), func(g *group) bool { return len(g.row(name).Runs) == 0 })
	kept := len(steps)
	for kept > 0 && !steps[kept-1].row(name).Limit.keptUp() {
		kept--
	}
	if kept == 0 {
		return fmt.Sprintf("does not keep up even with %s. %s", text.Plural(steps[0].Sockets, "socket"), cause(steps, name))
	}
	last := steps[kept-1]
	keeps := "keeps up with " + text.Plural(min(last.Sockets, last.Nodes), "socket")
	if kept < len(steps) {
		return fmt.Sprintf("%s, but not with %s. %s", keeps, text.Count(steps[kept].Sockets), cause(steps[kept:], name))
	}
	return keeps + map[limit]string{
		bySockets:     ", the most that were tried. Name more with --sockets to find its limit.",
		byDescriptors: ". The descriptor limit stops it there; raise that with ulimit -Hn.",
		byMemory:      ". The sweep ends there, since more might not fit in the free memory.",
		byNodes:       ", one for each node that --nodes allows.",
	}[last.row(name).Limit]
}
