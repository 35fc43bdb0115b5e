package loop

import (
	"math"
	"os"
	"time"

	"github.com/panjf2000/gnet/v2/pkg/netpoll"
	"golang.org/x/sys/unix"
)

// instant is a time since the clock's start: a third the size of a time.Time.
type instant time.Duration

const (
	never instant = math.MaxInt64
	// grain is how late the timer may fire, so that neighbours fire together.
	grain = instant(time.Millisecond)
	// A deadline that is far off is put off by up to farGrain. Each wake-up costs about as much as a visit.
	far      = instant(time.Second)
	farGrain = 16 * grain
)

// clock keeps every slot's deadline behind one timerfd. Clearing a deadline
// leaves the timer alone, and it merely fires for nothing: most deadlines are
// never reached, and so cost no system call.
type clock struct {
	fd    int
	start time.Time
	armed instant // when the timerfd will fire
	alarm instant

	heap     []deadline // a binary min-heap
	position []int32    // by Slot: its index in heap plus one, or 0
}

type deadline struct {
	at   instant
	slot Slot
}

func (c *clock) open(poller *netpoll.Poller, slots int) error {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return os.NewSyscallError("timerfd_create", err)
	}
	*c = clock{
		fd: fd, start: time.Now(), armed: never, alarm: never,
		heap: make([]deadline, 0, slots), position: make([]int32, slots),
	}
	return poller.AddRead(&netpoll.PollAttachment{FD: fd}, true)
}

func (c *clock) close() {
	if c.fd >= 0 {
		_ = unix.Close(c.fd)
	}
}

func (c *clock) now() instant { return instant(time.Since(c.start)) }

func (c *clock) instantOf(t time.Time) instant { return instant(t.Sub(c.start)) }

func (c *clock) set(slot Slot, t time.Time) error {
	if c.position[slot] == 0 {
		c.heap = append(c.heap, deadline{})
		c.position[slot] = int32(len(c.heap))
	}
	at := c.instantOf(t)
	if at-c.now() > far {
		at += min(farGrain-at%farGrain, never-at)
	}
	c.settle(int(c.position[slot]-1), deadline{at, slot})
	return c.arm(at)
}

func (c *clock) clear(slot Slot) {
	i := int(c.position[slot] - 1)
	if i < 0 {
		return
	}
	c.position[slot] = 0
	last := c.heap[len(c.heap)-1]
	c.heap = c.heap[:len(c.heap)-1]
	if i < len(c.heap) {
		c.settle(i, last)
	}
}

// settle puts d into the hole at index i, moving it up or down to its place.
func (c *clock) settle(i int, d deadline) {
	for i > 0 && d.at < c.heap[(i-1)/2].at {
		c.place(i, c.heap[(i-1)/2])
		i = (i - 1) / 2
	}
	for child := 2*i + 1; child < len(c.heap); child = 2*i + 1 {
		if child+1 < len(c.heap) && c.heap[child+1].at < c.heap[child].at {
			child++
		}
		if d.at <= c.heap[child].at {
			break
		}
		c.place(i, c.heap[child])
		i = child
	}
	c.place(i, d)
}

func (c *clock) place(i int, d deadline) {
	c.heap[i] = d
	c.position[d.slot] = int32(i + 1)
}

// due returns the slot with the earliest deadline if that has passed, or none.
func (c *clock) due(now instant) Slot {
	if len(c.heap) == 0 || c.heap[0].at > now {
		return none
	}
	return c.heap[0].slot
}

func (c *clock) setAlarm(at instant) error {
	c.alarm = min(c.alarm, at)
	return c.arm(c.alarm)
}

// takeAlarm reports whether the alarm is due, and if so clears it.
func (c *clock) takeAlarm(now instant) bool {
	if c.alarm > now {
		return false
	}
	c.alarm = never
	return true
}

// rearm sets the timer again after it has fired.
func (c *clock) rearm() error {
	c.armed = never
	if len(c.heap) == 0 {
		return c.arm(c.alarm)
	}
	return c.arm(min(c.alarm, c.heap[0].at))
}

// arm makes sure that the timer fires no later than a grain after at.
func (c *clock) arm(at instant) error {
	if at >= c.armed-grain {
		return nil
	}
	c.armed = at + grain
	wait := max(c.armed-c.now(), 1) // zero would disarm the timer
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(wait))}
	return os.NewSyscallError("timerfd_settime", unix.TimerfdSettime(c.fd, 0, &spec, nil))
}
