package blocking

import (
	"errors"
	"fmt"
	"io"
	"math/bits"
	"net/netip"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/netcrawl/netcrawl/internal/source"
)

// spareThreads is what the Go runtime may need beside the workers.
const spareThreads = 256

// allowThreads checks first, because the runtime crashes if it is refused a thread.
func allowThreads(n int) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NPROC, &limit); err == nil && os.Geteuid() != 0 && limit.Cur < uint64(n+spareThreads) {
		return fmt.Errorf("%d sockets need as many threads, and ulimit -u allows %d; use fewer sockets", n, limit.Cur)
	}
	if before := debug.SetMaxThreads(1 << 30); before > n+spareThreads {
		debug.SetMaxThreads(before)
	}
	// Newer kernels size a process's futex table by its cores, and every wake-up
	// would search a chain of thousands. Older ones refuse this, and need not.
	_ = unix.Prctl(unix.PR_FUTEX_HASH, unix.PR_FUTEX_HASH_SET_SLOTS, 2<<bits.Len(uint(n)), 0, 0)
	return nil
}

// threadLine is a line on blocking system calls, with the kernel's timeouts.
// Each call that waits holds a thread. Pinning a worker to its thread would
// only add context switches.
type threadLine struct {
	deadline time.Time
	source   source.Addrs

	mu          sync.Mutex // guards writes to fd against interrupt
	fd          int
	interrupted bool
}

func (l *threadLine) dial(udp bool, addr netip.AddrPort, clock dialClock) error {
	var peer unix.Sockaddr
	family, kind := unix.AF_INET6, unix.SOCK_STREAM
	if addr.Addr().Is4() {
		family, peer = unix.AF_INET, &unix.SockaddrInet4{Addr: addr.Addr().As4(), Port: int(addr.Port())}
	} else {
		peer = &unix.SockaddrInet6{Addr: addr.Addr().As16(), Port: int(addr.Port())}
	}
	if udp {
		kind = unix.SOCK_DGRAM
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	l.deadline = clock.Dial(time.Now())
	l.mu.Lock()
	l.fd = fd
	l.mu.Unlock()
	err = l.source.Bind(fd, addr.Addr())
	if err == nil {
		err = l.connect(peer, clock)
	}
	if errors.Is(err, unix.EISCONN) { // it connected while a signal was handled
		return nil
	}
	if err != nil {
		l.hangUp()
	}
	return err
}

func (l *threadLine) connect(peer unix.Sockaddr, clock dialClock) error {
	for {
		err := l.block(unix.SO_SNDTIMEO, func() error { return unix.Connect(l.fd, peer) })
		if !errors.Is(err, os.ErrDeadlineExceeded) || time.Now().Before(l.deadline) { // the latter is an interrupt
			return err
		}
		if l.deadline, err = clock.Unaccepted(time.Now()); err != nil {
			return err
		}
	}
}

// block makes a system call until the deadline. The kernel does not restart a
// call that has a timeout, so this does after a signal.
func (l *threadLine) block(timeoutOption int, call func() error) error {
	for {
		l.mu.Lock()
		interrupted := l.interrupted
		l.mu.Unlock()
		left := time.Until(l.deadline)
		if interrupted || left <= 0 {
			return os.ErrDeadlineExceeded
		}
		timeout := unix.NsecToTimeval(left.Nanoseconds())
		if err := unix.SetsockoptTimeval(l.fd, unix.SOL_SOCKET, timeoutOption, &timeout); err != nil {
			return err
		}
		switch err := call(); {
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.EINPROGRESS), errors.Is(err, unix.EALREADY):
		case errors.Is(err, unix.EAGAIN) && timeoutOption == unix.SO_RCVTIMEO:
		default:
			return err
		}
	}
}

func (l *threadLine) setDeadline(t time.Time) { l.deadline = t }

func (l *threadLine) control(f func(fd int)) { f(l.fd) }

func (l *threadLine) Read(p []byte) (n int, err error) {
	err = l.block(unix.SO_RCVTIMEO, func() (err error) {
		n, err = unix.Read(l.fd, p)
		return err
	})
	if err == nil && n == 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

// Write does not wait: a request always fits in the socket's buffer.
func (l *threadLine) Write(p []byte) (int, error) {
	n, err := unix.Write(l.fd, p)
	return max(n, 0), err
}

func (l *threadLine) hangUp() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = unix.Close(l.fd)
	l.fd = -1
}

func (l *threadLine) interrupt() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.interrupted = true
	if l.fd >= 0 {
		_ = unix.Shutdown(l.fd, unix.SHUT_RDWR) // which wakes a connect or a read; a close would not
	}
}
