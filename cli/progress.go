package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/cli/internal/metrics"
	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/node"
)

// progressLine words how a run is going. Its times count from the run's start.
type progressLine struct {
	progress *metrics.Progress
	limit    time.Duration // of the run; 0 for none
	timeout  time.Duration // of a visit

	begun     int64         // visits, at the latest look
	lastBegun time.Duration // when that number last grew
}

func newProgressLine(progress *metrics.Progress, config *crawl.Config) *progressLine {
	line := &progressLine{progress: progress, timeout: config.Timeout}
	if config.Time > 0 {
		line.limit = config.Time - config.TimeSpent
	}
	return line
}

// describe puts what matters most first, since a narrow terminal drops the rest.
func (l *progressLine) describe(elapsed time.Duration) string {
	p := l.progress
	found := p.Discovered.Load()
	fields := []string{elapsed.Truncate(time.Second).String()}
	if left := l.timeLeft(elapsed); left != "" {
		fields = append(fields, left)
	}
	if resting := p.Resting.Load(); resting > 0 {
		fields = append(fields, fmt.Sprintf("%s resting for %v", text.Count(resting), time.Duration(p.RestLeft.Load()).Round(time.Second)))
	}
	fields = append(fields,
		text.Count(found)+" found", text.Count(p.Outcomes[node.Crawled].Load())+" crawled", text.Count(p.Failed())+" failed",
		text.Count(p.Active.Load())+" open", text.Count(p.Queued.Load())+" queued")
	if files := p.Files.Load(); files > 0 {
		fields = append(fields, text.Count(files)+" files")
	}
	fields = append(fields, text.Number(float64(found-p.Restored.Load())/elapsed.Seconds())+" found/s")
	return strings.Join(fields, command.FieldGap)
}

// timeLeft counts down to the time limit. Without one it is a guess, marked "~": the known nodes
// are dialled at the pace so far, and the last of them times out, like each that is set aside.
// It is "" if there is no telling.
func (l *progressLine) timeLeft(elapsed time.Duration) string {
	if l.limit != 0 {
		return fmt.Sprintf("%v left", max(l.limit-elapsed, 0).Round(time.Second))
	}
	p := l.progress
	begun := p.Visits.Load() + p.Active.Load()
	if begun > l.begun {
		l.begun, l.lastBegun = begun, elapsed
	}
	left := l.lastBegun + l.timeout - elapsed
	if queued := p.Queued.Load(); queued > 0 {
		const farOff = 1000 * time.Hour // keeps the product within a Duration
		aside := min(p.Aside.Load(), queued)
		toCome := text.Ratio(queued-aside, begun+aside) // for each node so far
		secondTurns := float64(l.timeout) * text.Ratio(aside, p.Active.Load()) * (1 + toCome)
		left = l.timeout + time.Duration(min(float64(elapsed)*toCome+secondTurns, float64(farOff)))
	}
	if begun == 0 || left <= 0 || p.Resting.Load() > 0 {
		return ""
	}
	return fmt.Sprintf("~%v left", max(left.Round(time.Second), time.Second))
}
