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
	findings := slices.Concat(nodeCosts(steps), socketCosts(steps), []string{topSpeed(steps), keepingUp(steps)}, scalings(steps))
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

// compare lists the scores after their subject, each with its range and its ratio to
// the first, and names the ties among them. With no scores, it says nothing.
func compare(subject string, list []score, number func(float64) string, unit string) string {
	if len(list) == 0 {
		return ""
	}
	var entries []string
	for i, s := range list {
		entry := s.name + " " + s.format(number, unit)
		relative, ok := s.values.Over(list[0].values).Spread()
		if ok && relative.Min > 0 && !s.ties(list[0].Spread) {
			entry += ", " + relative.format(func(x float64) string { return fmt.Sprintf("%.2f", x) }, "x")
		}
		if tied := slices.IndexFunc(list[:i], func(t score) bool { return s.ties(t.Spread) }); tied >= 0 {
			entry += ", a tie with " + list[tied].name
		}
		entries = append(entries, entry)
	}
	return fmt.Sprintf("%s: %s.", subject, strings.Join(entries, "; "))
}

// compare sets the contenders' figures in this step side by side.
func (g *group) compare(subject string, m Metric, unit string) string {
	list := scores([]*group{g}, func(name string) Series { return g.row(name).series(m) })
	return compare(subject+" when given "+text.Plural(g.Sockets, "socket"), list, text.Number, unit)
}

// nodeCosts compares the engines where they did the same job, and their CPU again under the most sockets.
func nodeCosts(steps []*group) (sentences []string) {
	common := commonStep(steps)
	for _, g := range slices.Compact([]*group{common, steps[len(steps)-1]}) {
		sentences = append(sentences, g.compare("CPU for a node", CPUPerNode, " µs"))
	}
	return append(sentences, common.compare("Context switches for a node", switchesPerNode, ""))
}

// socketCosts gives a socket's memory in the process, in the kernel, and in both.
func socketCosts(steps []*group) []string {
	last := func(name string, fit func(*row) bool) *row {
		for _, g := range slices.Backward(steps) {
			if row := g.row(name); fit(row) {
				return row
			}
		}
		return &row{}
	}
	// An engine that falls short holds memory for sockets that it has yet to open.
	own := func(name string) Series {
		return socketMemory(steps[0].row(name), last(name, func(r *row) bool { return r.Reached }))
	}
	kernel := func(name string) Series { return last(name, (*row).weighed).series(kernelPerSocket) }
	both := func(name string) Series { return own(name).plus(kernel(name)) }
	sentence := func(subject string, figure func(string) Series) string {
		return compare(subject, scores(steps, figure), func(bytes float64) string { return text.Number(max(bytes, 0) / 1000) }, " kB")
	}
	return []string{
		cmp.Or(sentence("The process's memory for each further socket, at most, since its nodes are counted too", own),
			fmt.Sprintf("The process's memory for a socket is not known: that takes two socket counts that an engine reaches, %s apart.", text.Count(fewestToWeigh))),
		cmp.Or(sentence("The kernel's memory for a socket", kernel),
			fmt.Sprintf("The kernel's memory for a socket is not known: that takes %s open sockets, and a quiet host that shows its slabs in /proc/meminfo.", text.Count(fewestToWeigh))),
		sentence("Both together", both),
	}
}

func topSpeed(steps []*group) string {
	list := scores(steps, func(name string) Series { return fastest(steps, name).series(DiscoveredRate) })
	return compare("Most nodes a second", list, text.Number, "")
}

func keepingUp(steps []*group) string {
	return fmt.Sprintf("A socket can visit one node every %v. To keep up is to reach %s of that rate over all sockets.", steps[0].delay, percentage(keptPace))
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
