package gnutella

import (
	"testing"

	"github.com/netcrawl/netcrawl/engine"
)

func TestACheckTakesOnlyThePongToItself(t *testing.T) {
	for _, name := range []string{"gtkg-udp-pong-leaf.bin", "gtkg-udp-pong-ultra.bin", "lime-udp-pong-leaf.bin", "lime-udp-pong-ultra.bin"} {
		pong := capture(t, name)
		check := Check{messageID(pong)}
		if !check.AnsweredBy(pong) || NewCheck().AnsweredBy(pong) || check.AnsweredBy(check.Append(nil)) {
			t.Errorf("%s: want it to answer its own check alone, and an echo to answer none", name)
		}
	}
}

func TestAVisitCanLeaveOutItsPing(t *testing.T) {
	for skip, want := range map[bool]step{false: ping, true: done} {
		v := browsing(New("test/1", engine.Settings{Full: true, SkipPings: skip}))
		v.Fail(errMalformed, true)
		if v.step != want {
			t.Errorf("skipping pings is %v: step %v, want %v", skip, v.step, want)
		}
	}
}
