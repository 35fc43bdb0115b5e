package report

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

// Origin tells when, from where and how a crawl was taken. It is zero in a replay.
type Origin struct {
	Started   time.Time       `json:"started"`   // UTC, to the second
	Version   string          `json:"version"`   // of netcrawl
	Bootstrap []string        `json:"bootstrap"` // as the user named them
	Settings  engine.Settings `json:"settings"`
	Resumed   []Origin        `json:"resumed,omitempty"` // each later run of the same crawl

	withheld omitted // what has been taken out for a summary
}

// Add takes in the crawl's first run, or its next.
func (o *Origin) Add(run Origin) {
	if o.Started.IsZero() {
		*o = run
	} else {
		o.Resumed = append(o.Resumed, run)
	}
}

// Latest returns the crawl's last run.
func (o Origin) Latest() Origin {
	if len(o.Resumed) == 0 {
		return o
	}
	return o.Resumed[len(o.Resumed)-1]
}

// describe returns two sentences for each run. For a summary, they count addresses and name none.
func (o Origin) describe(options Options) []string {
	if o.Started.IsZero() {
		return nil
	}
	sentences := o.describeRun("Started", options)
	for _, run := range o.Resumed {
		sentences = append(sentences, run.describeRun("Resumed", options)...)
	}
	return sentences
}

func (o Origin) describeRun(verb string, options Options) []string {
	when := verb + " " + o.Started.Format(time.DateTime) + " UTC"
	if len(o.Bootstrap) > 0 {
		when += " from " + o.describeBootstrap(options.Summary)
	}
	var settings []string
	for _, f := range settingsOf(o.Settings, options.Summary) {
		settings = append(settings, f.spelt)
	}
	return []string{
		text.Terminal(when + " by netcrawl " + o.Version + "."),
		text.Terminal("Settings: " + options.reword(strings.Join(settings, " ")) + "."),
	}
}

func (o Origin) describeBootstrap(summary bool) string {
	if summary {
		return text.Plural(len(o.Bootstrap), "source")
	}
	return abridge(o.Bootstrap)
}

// setting is one of a run's, with its value.
type setting struct {
	spelt string // with only the start of a list
	whole string
}

func listSetting[T netip.Addr | frontier.Range](name string, list []T, shown string) []setting {
	if len(list) == 0 {
		return nil
	}
	return []setting{{name + "=" + shown, fmt.Sprint(name, spellSet(list))}}
}

// countRanges names the kinds of network in a list, and only counts its other ranges.
func countRanges(ranges []frontier.Range) string {
	var shown []string
	for _, r := range ranges {
		if !r.Prefix.IsValid() {
			shown = append(shown, r.String())
		}
	}
	if others := len(ranges) - len(shown); others > 0 {
		shown = append(shown, text.Plural(others, "range"))
	}
	return strings.Join(shown, ",")
}

// spellSet gives equal results for lists that differ only in order or repeats.
func spellSet[T string | netip.Addr | frontier.Range](list []T) []string {
	spelt := make([]string, len(list))
	for i, item := range list {
		spelt[i] = fmt.Sprint(item)
	}
	slices.Sort(spelt)
	return slices.Compact(spelt)
}

func settingsOf(s engine.Settings, summary bool) []setting {
	var settings []setting
	add := func(given bool, spelt string) {
		if given {
			settings = append(settings, setting{spelt, spelt})
		}
	}
	count := func(name string, n *int) {
		if n != nil {
			add(true, fmt.Sprint(name, "=", *n))
		}
	}
	add(s.Gnutella2(), "Config.Network="+s.Network)
	add(s.Full, "Options.Full")
	add(s.KeepFiles, "Config.KeepFiles")
	add(s.KeepHeaders, "Config.KeepHeaders")
	add(s.SkipLeaves, "Config.SkipLeaves")
	add(s.UDP, "Config.UDP")
	add(s.Cluster, "Config.Engine=cluster")
	add(!s.Cluster && s.Engine != "", "Config.Engine="+s.Engine)
	add(true, "Config.Timeout="+s.Timeout.String())
	add(s.ConnectTimeout > 0, "Config.ConnectTimeout="+s.ConnectTimeout.String())
	add(s.Time > 0, "Config.Time="+s.Time.String())
	count("Config.MaxNodes", &s.MaxNodes)
	count("Config.Sockets", s.Sockets)
	count("Config.Rate", s.Rate)
	count("Config.PerIP", s.PerIP)
	source, showRanges := abridge(s.Source), abridge[frontier.Range]
	if summary {
		source, showRanges = text.Plural(len(s.Source), "IP"), countRanges
	}
	settings = append(settings, listSetting("Config.Source", s.Source, source)...)
	add(s.Contact != "", "Config.Contact="+s.Contact)
	return slices.Concat(settings, listSetting("Rules.Allow", s.Allow, showRanges(s.Allow)), listSetting("Rules.Deny", s.Deny, showRanges(s.Deny)))
}

// abridge shows the start of a list.
func abridge[T string | netip.Addr | frontier.Range](list []T) string {
	const most = 3
	var shown []string
	for _, item := range list[:min(len(list), most)] {
		shown = append(shown, fmt.Sprint(item))
	}
	if len(list) > most {
		return fmt.Sprintf("%s and %s more", strings.Join(shown, ","), text.Count(len(list)-most))
	}
	return strings.Join(shown, ",")
}
