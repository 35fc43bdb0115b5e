package workqueue

import (
	"testing"
	"time"

	"github.com/rs/zerolog"
)

func TestRepeatedTroubleWarnsOnceAMinute(t *testing.T) {
	var trouble troubleLog
	start := time.Now()
	for i, step := range []struct {
		after           time.Duration
		activity, cause string
		want            zerolog.Level
	}{
		{0, "pulling", "a", zerolog.WarnLevel},
		{time.Second, "pulling", "a", zerolog.DebugLevel},
		{time.Second, "pulling", "b", zerolog.WarnLevel},
		{time.Second, "pulling", "c", zerolog.WarnLevel},
		{time.Second, "pulling", "d", zerolog.DebugLevel},
		{time.Second, "listing", "a", zerolog.WarnLevel},
		{time.Minute, "pulling", "a", zerolog.WarnLevel},
	} {
		if got := trouble.level(start.Add(step.after), step.activity, step.cause); got != step.want {
			t.Errorf("step %d is logged at %v, want %v", i, got, step.want)
		}
	}
}
