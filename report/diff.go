package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report/internal/diff"
)

// WriteDiff writes how a later crawl differs from c, as text, JSON or CSV. Both
// must have kept their links. If c is a summary, so is the difference.
func (c *Crawl) WriteDiff(w io.Writer, later *Crawl, format Format) error {
	if !c.options.keepLinks() || !later.options.keepLinks() {
		return errors.New("comparing crawls needs their links, which a summary does not keep")
	}
	if before, after := c.Run.Origin.Settings.NetworkName(), later.Run.Origin.Settings.NetworkName(); before != after {
		return fmt.Errorf("the earlier crawl is of the network %q, and the later of %q; compare two of the same", before, after)
	}
	d := diff.Diff{Before: c.output().compared(), After: later.output().compared(), Warnings: c.DiffWarnings(later), Summary: c.options.Summary}
	out := bufio.NewWriter(w)
	switch format {
	case Text:
		d.WriteText(out)
	case JSON:
		d.WriteJSON(out)
	case CSV:
		d.WriteCSV(out)
	default:
		return fmt.Errorf("a difference has no format called %q", format)
	}
	return out.Flush()
}

func (o *output) compared() diff.Crawl {
	return diff.Crawl{
		Nodes: len(o.sorted), Graph: o.graph(),
		Addr:   func(rank int) netip.AddrPort { return o.index.Addr(o.sorted[rank]) },
		Vertex: func(v int) netip.AddrPort { return o.index.Addr(o.mains()[v]) },
		Node: func(rank int) diff.Node {
			r := o.row(o.sorted[rank])
			return diff.Node{Outcome: r.outcome, Agent: o.agents.names[r.agent], Answered: r.answered()}
		},
	}
}

// DiffWarnings returns a sentence for each thing, other than a change in the
// network, that may explain why a later crawl differs from c. Both must have kept their links.
func (c *Crawl) DiffWarnings(later *Crawl) []string {
	warnings := append(c.compareAnonymity(later), compareOrigins(c.Run.Origin, later.Run.Origin, c.options)...)
	warnings = append(warnings, c.blindSpots("earlier", later)...)
	return append(warnings, later.blindSpots("later", c)...)
}

func compareOrigins(before, after Origin, options Options) []string {
	warnings, summary := []string{}, options.Summary
	onlyBefore, onlyAfter := settingsOnlyIn(before, after, summary), settingsOnlyIn(after, before, summary)
	var parts []string
	if onlyBefore != "" {
		parts = append(parts, "only the earlier had "+onlyBefore)
	}
	if onlyAfter != "" {
		parts = append(parts, "only the later had "+onlyAfter)
	}
	if len(parts) > 0 {
		warnings = append(warnings, "The crawls' settings differ: "+options.reword(strings.Join(parts, "; "))+".")
	}
	bothKnown := len(before.Bootstrap) > 0 && len(after.Bootstrap) > 0 // a demo in format version 1 names none
	if bothKnown && !slices.Equal(spellSet(before.Bootstrap), spellSet(after.Bootstrap)) {
		warnings = append(warnings, fmt.Sprintf("The crawls began at different nodes: %s, and then %s.", before.describeBootstrap(summary), after.describeBootstrap(summary)))
	}
	return warnings
}

// settingsOnlyIn spells the settings that some run of a had, and no run of b.
func settingsOnlyIn(a, b Origin, summary bool) string {
	var only []string
	others := b.allSettings(summary)
	for _, f := range a.allSettings(summary) {
		shared := slices.ContainsFunc(others, func(other setting) bool { return other.whole == f.whole })
		if !shared && !slices.Contains(only, f.spelt) {
			only = append(only, f.spelt)
		}
	}
	return strings.Join(only, " ")
}

func (o Origin) allSettings(summary bool) []setting {
	settings := settingsOf(o.Settings, summary)
	for _, run := range o.Resumed {
		settings = append(settings, settingsOf(run.Settings, summary)...)
	}
	return settings
}

// blindSpots says what kept c, the earlier or later crawl, from seeing what the other saw.
func (c *Crawl) blindSpots(which string, other *Crawl) (warnings []string) {
	if failure := c.Failure(); failure != "" {
		warnings = append(warnings, "The "+which+" crawl failed, so what it lacks is not churn: "+c.options.withhold(failure)+".")
	} else if c.Run.Ending != Finished || c.Run.Limit == node.LimitMaxNodes {
		warnings = append(warnings, "The "+which+" crawl did not finish, so some of the difference is only where it stopped.")
	}
	for _, sentence := range describeOutages(c.Run.distinctOutages()) {
		warnings = append(warnings, "The "+which+" crawl had trouble of its own. "+sentence)
	}
	for _, cause := range []struct {
		wording string // takes which crawl, and the nodes
		applies func(node.Outcome) bool
	}{
		{"The %s crawl met a rate limit at %s that answered the other, which is not churn.", func(o node.Outcome) bool { return o == node.RateLimited }},
		{"The %s crawl connected to %s that answered the other, and got no reply; a ban looks like that.", func(o node.Outcome) bool { return o == node.Timeout }},
		{"The %s crawl did not try %s that answered the other, which is not churn.", func(o node.Outcome) bool { return o.Status() == node.StatusUntried }},
	} {
		if missed := c.missed(other, cause.applies); len(missed) > 0 {
			warnings = append(warnings, fmt.Sprintf(cause.wording, which, text.Plural(len(missed), "node"))+c.describeHidden(other, missed))
		}
	}
	return warnings
}

// missed returns the nodes that answered the other crawl, by its IDs, where a cause gave c another outcome.
func (c *Crawl) missed(other *Crawl, applies func(node.Outcome) bool) (ids []node.ID) {
	for id := range node.ID(other.rows.Len()) {
		r := other.row(id)
		here, known := c.index.Lookup(other.index.Addr(id))
		if known && r.answered() && c.Outcome(here) != r.outcome && applies(c.Outcome(here)) {
			ids = append(ids, id)
		}
	}
	return ids
}

// describeHidden counts the nodes that c lacks, and that the other crawl can
// reach from the missed ones through nodes that c lacks too.
func (c *Crawl) describeHidden(other *Crawl, missed []node.ID) string {
	unreached, lacking := make([]bool, other.rows.Len()), 0
	for id := range unreached {
		if _, known := c.index.Lookup(other.index.Addr(node.ID(id))); !known {
			unreached[id] = true
			lacking++
		}
	}
	queue := slices.Clone(missed)
	for i := 0; i < len(queue); i++ {
		for _, id := range other.links.At(int(queue[i])).ids {
			if unreached[id] {
				unreached[id] = false
				queue = append(queue, id)
			}
		}
	}
	if len(queue) == len(missed) {
		return ""
	}
	return fmt.Sprintf(" That may explain %s of the %s that it never heard of.", text.Count(len(queue)-len(missed)), text.Plural(lacking, "node"))
}
