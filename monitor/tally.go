package monitor

import (
	"context"
	"time"

	"github.com/netcrawl/netcrawl/monitor/trends"
)

const tallyEvery = 10 * time.Minute

// keepTotals keeps the file's running totals up to date until ctx ends. Without them a report is slower, and no less right.
func (m *monitor) keepTotals(ctx context.Context) {
	for tick := time.Tick(tallyEvery); ctx.Err() == nil; {
		if err := trends.Tally(ctx, m.File); err != nil {
			m.Crawl.Log.Warn().Msgf("reports will be slower until the running totals can be stored: %v", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}
