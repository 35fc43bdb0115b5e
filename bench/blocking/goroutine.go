package blocking

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/netcrawl/netcrawl/internal/source"
)

// netLine is a line on package net.
type netLine struct {
	ctx    context.Context // ends before interrupt is called
	source source.Addrs

	mu sync.Mutex // guards writes to Conn against interrupt
	net.Conn
}

// dial avoids Dialer.DialTCP, which binds first: with 15,000 ports in use, the
// kernel's search for a free one then costs several times the whole visit.
func (l *netLine) dial(udp bool, addr netip.AddrPort, clock dialClock) error {
	network := "tcp"
	if udp {
		network = "udp"
	}
	dialer := l.source.Dialer()
	dialer.KeepAlive = -1 // which would cost four system calls
	ctx, stop := untilSilent(l.ctx, clock)
	conn, err := dialer.DialContext(ctx, network, addr.String())
	if cause := stop(); cause != nil {
		if err == nil {
			conn.Close()
		}
		return cause
	}
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		conn.Close()
		return l.ctx.Err()
	}
	l.Conn = conn
	return nil
}

// untilSilent is context.WithDeadline for a deadline that the clock may put off.
// After stop, the clock is not used. It returns why the context had ended, if it had.
func untilSilent(parent context.Context, clock dialClock) (_ context.Context, stop func() error) {
	ctx, cancel := context.WithCancelCause(parent)
	var mu sync.Mutex
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(time.Until(clock.Dial(time.Now())), func() {
		mu.Lock()
		defer mu.Unlock()
		if ctx.Err() != nil {
			return
		}
		again, err := clock.Unaccepted(time.Now())
		if err != nil {
			cancel(err)
			return
		}
		timer.Reset(time.Until(again))
	})
	return ctx, func() error {
		mu.Lock()
		defer mu.Unlock()
		defer cancel(nil)
		timer.Stop()
		return context.Cause(ctx)
	}
}

func (l *netLine) setDeadline(t time.Time) {
	_ = l.SetReadDeadline(t) // a request always fits in the socket's buffer
}

func (l *netLine) control(f func(fd int)) {
	if raw, err := l.Conn.(syscall.Conn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { f(int(fd)) }) // fails only once the socket is closed
	}
}

func (l *netLine) hangUp() { l.interrupt() }

func (l *netLine) interrupt() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Conn != nil {
		l.Close()
	}
}
