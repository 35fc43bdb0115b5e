package bench

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/internal/render/text"
)

// The kernel's own threads and the sampler take less of the processor than this.
const notableForeignShare = 0.2

// conditions is what a reader must know before citing a figure.
type conditions struct {
	Warning  string   `json:"warning,omitempty"` // that the machine was busy
	Version  string   `json:"version"`           // of the netcrawl that was measured
	Hardware hardware `json:"hardware"`
}

// inspect is for before anything runs, when all load is of other programs.
func inspect(ctx context.Context, program string, log zerolog.Logger) conditions {
	c := conditions{Version: versionOf(ctx, program), Hardware: inspectHardware()}
	share := busyShare()
	if share >= notableForeignShare { // a short burst is forgiven
		share = min(share, busyShare())
	}
	if c.warnIfBusy(share, "before the start"); c.Warning != "" {
		log.Warn().Msg(c.Warning)
	}
	return c
}

// busyShare watches the cores for a moment.
func busyShare() float64 {
	before := readLoad(0)
	time.Sleep(250 * time.Millisecond)
	return readLoad(0).since(before).foreignShare(0)
}

// warnIfBusy takes the share of the processor that other programs had.
func (c *conditions) warnIfBusy(share float64, when string) {
	if share >= notableForeignShare {
		c.Warning = fmt.Sprintf("The machine was busy: other programs took %s of the processor %s. Do not cite these figures.", percentage(share), when)
	}
}

// versionOf asks the program, which need not be the one that runs the benchmark.
func versionOf(ctx context.Context, program string) string {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	line, _ := exec.CommandContext(ctx, program, "--version").Output()
	if words := strings.Fields(string(line)); len(words) > 1 && words[0] == "netcrawl" {
		return text.Terminal(words[1])
	}
	return "unknown"
}

// machine names the program and what it ran on.
func (c conditions) machine() string { return fmt.Sprintf("netcrawl %s on %v", c.Version, c.Hardware) }
