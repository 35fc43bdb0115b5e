package blocking

import (
	"context"
	"errors"
	"io"
	"math"
	"net/netip"
	"os"
	"syscall"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/internal/rawsock"
	"github.com/netcrawl/netcrawl/node"
)

// line is one worker's socket, opened anew for each connection.
type line interface {
	io.ReadWriter
	dial(udp bool, addr netip.AddrPort, clock dialClock) error
	setDeadline(time.Time)
	// control is an engine.Socket.
	control(func(fd int))
	// hangUp closes the socket, in the orderly way unless bytes are unread.
	hangUp()
	// interrupt makes every call fail from now on. Any goroutine may call it.
	interrupt()
}

// dialClock says how long a connect may be silent. It is an [engine.Visit].
type dialClock interface {
	Dial(now time.Time) time.Time
	Unaccepted(now time.Time) (time.Time, error)
}

// partingWait is how long a node may take to close, once we have.
const partingWait = 250 * time.Millisecond

// lastReads bounds what is taken from a socket after its deadline: a whole handshake reply.
const lastReads = 32

type worker struct {
	*pool
	jobs chan engine.Job // closed by dismiss
	line line

	current engine.Visit
	open    bool // the line has a socket
	reset   bool // a write took the error that a read would have given
	late    int  // reads of this exchange after its deadline
	buffer  [4096]byte
}

func (w *worker) visit(job engine.Job) {
	v := &w.current
	*v = w.pacer.Begin(job, time.Now())
	for more := w.advance(); more; {
		connected := w.exchange()
		parting, route := v.Parting(), v.Exchange.Route
		more = w.advance()
		if connected && (!more || v.Exchange.Route != node.SameTCP) {
			w.leave(parting, route)
		}
	}
	parting := w.open
	w.update(func(now time.Time) {
		v.Finish(now)
		if !parting {
			w.idle = append(w.idle, w)
		}
	})
	if parting { // which the result has not waited for
		w.awaitClose()
		w.update(func(time.Time) { w.idle = append(w.idle, w) })
	}
}

// advance reports false if the visit is done.
func (w *worker) advance() (more bool) {
	more = w.current.Advance(time.Now())
	if more && w.current.HasNews() {
		w.update(func(now time.Time) { more = w.current.Announce(now) })
	}
	return more
}

func (w *worker) exchange() (connected bool) {
	v := &w.current
	if v.Exchange.Route != node.SameTCP {
		if err := w.dial(); err != nil {
			v.Fail(err, false)
			return false
		}
	} else if !w.open {
		v.Fail(io.EOF, true)
		return false
	}
	w.late = 0
	w.line.setDeadline(v.Deadline)
	_, err := w.line.Write(v.Exchange.Request)
	w.reset = err != nil // a whole reply may still be waiting, so reading goes ahead
	switch {
	case err != nil && v.Exchange.Route == node.Datagram: // nothing answers what was not sent
		v.Fail(w.cause(err), false)
	case v.Exchange.Streamed:
		v.Decode(w.budgets, w)
	default:
		w.receive()
	}
	return true
}

func (w *worker) send(p []byte) {
	if len(p) > 0 {
		_, _ = w.line.Write(p)
	}
}

// leave closes at once if the node has no more to send, which spares the worker
// a wait. Otherwise the socket stays open for awaitClose.
func (w *worker) leave(parting engine.Parting, route node.Route) {
	w.send(parting.Words)
	if parting.NodeCloses || route == node.Datagram {
		w.hangUp()
	} else {
		w.line.control(rawsock.CloseWrite)
	}
}

// awaitClose drops the node's last bytes, which a closed socket would answer with a reset.
func (w *worker) awaitClose() {
	w.line.setDeadline(time.Now().Add(partingWait))
	for range lastReads {
		if _, err := w.line.Read(w.buffer[:]); err != nil {
			break
		}
	}
	w.hangUp()
}

func (w *worker) dial() error {
	v := &w.current
	if w.open {
		start := time.Now()
		w.awaitClose()
		v.Excuse(time.Since(start))
	}
	if v.NeedsTurn() {
		if err := w.awaitTurn(); err != nil {
			return err
		}
	}
	for {
		err := w.line.dial(v.Exchange.Route == node.Datagram, v.Addr, v)
		if err == nil {
			w.open = true
			v.Connected(time.Now())
			return nil
		}
		err = w.cause(err)
		retry := v.RedialAt(time.Now(), err)
		if retry.IsZero() {
			return err
		}
		time.Sleep(time.Until(retry))
	}
}

func (w *worker) awaitTurn() error {
	start := make(chan struct{})
	if w.current.AskTurn(time.Now(), func() { close(start) }) {
		return nil
	}
	select {
	case <-start:
		w.current.TookTurn(time.Now())
		return nil
	case <-w.ctx.Done():
		return context.Canceled
	}
}

func (w *worker) hangUp() {
	w.line.hangUp()
	w.open = false
}

// receive feeds the visit until its exchange ends. A long reply waits for its turn.
func (w *worker) receive() {
	if ended := w.receiveUpTo(engine.OwnReply); ended {
		return
	}
	wait, err := w.budgets.Take(w.longReplies, node.LimitHandshakeMemory)
	w.current.Waited(wait)
	if err != nil {
		w.current.Fail(err, true)
		return
	}
	w.receiveUpTo(math.MaxInt)
	<-w.longReplies
}

func (w *worker) receiveUpTo(size int) (ended bool) {
	for !ended && w.current.Received() < size {
		room := len(w.buffer)
		if w.current.Exchange.Route != node.Datagram { // whose rest would be lost
			room = min(room, size-w.current.Received())
		}
		n, err := w.Read(w.buffer[:room])
		if err != nil {
			w.current.Fail(err, true)
			return true
		}
		var reply []byte
		reply, ended = w.current.Receive(w.buffer[:n], w.line.control)
		w.send(reply)
	}
	return ended
}

// Read reads the line, and fails with the true cause of its end.
func (w *worker) Read(p []byte) (int, error) {
	n, err := w.line.Read(p)
	for errors.Is(err, os.ErrDeadlineExceeded) && w.ctx.Err() == nil {
		n, err = w.lastRead(p)
		if !errors.Is(err, syscall.EAGAIN) {
			break
		}
		var again time.Time
		again, err = w.current.Overdue(time.Now())
		if err != nil {
			break
		}
		w.late = 0
		w.line.setDeadline(again)
		n, err = w.line.Read(p)
	}
	if err != nil {
		err = w.cause(err)
	}
	if w.reset && errors.Is(err, io.EOF) {
		err = syscall.ECONNRESET
	}
	return n, err
}

// lastRead takes what has arrived, without waiting: an answer that waited while
// we were busy was not late. It fails with EAGAIN if there is none.
func (w *worker) lastRead(p []byte) (n int, err error) {
	err = syscall.EAGAIN
	if w.late == lastReads {
		return 0, err
	}
	w.line.control(func(fd int) { n, _, err = syscall.Recvfrom(fd, p, syscall.MSG_DONTWAIT) })
	switch {
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	w.late++
	return n, nil
}

func (w *worker) cause(err error) error {
	if w.ctx.Err() != nil {
		return context.Canceled
	}
	return err
}
