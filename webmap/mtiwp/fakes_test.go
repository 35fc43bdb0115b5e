package mtiwp

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/webmap"
)

// queue is a source that is over when all its jobs are complete.
type queue struct {
	t       *testing.T
	waiting chan webmap.Job
	slow    time.Duration // of Complete

	mu       sync.Mutex
	leased   map[string]bool
	results  map[string]webmap.Summary
	returned int
}

func newQueue(t *testing.T, jobs ...webmap.Job) *queue {
	t.Helper()
	q := &queue{t: t, waiting: make(chan webmap.Job, len(jobs)), leased: map[string]bool{}, results: map[string]webmap.Summary{}}
	for _, job := range jobs {
		q.waiting <- job
	}
	t.Cleanup(func() {
		if len(q.leased) > 0 {
			t.Errorf("leases never settled: %v", q.leased)
		}
	})
	return q
}

func someJobs(n int) []webmap.Job {
	jobs := make([]webmap.Job, n)
	for i := range jobs {
		jobs[i] = webmap.Job{Domain: fmt.Sprintf("d%d.test", i), Start: []string{"/"}, TimeMS: 60_000}
	}
	return jobs
}

func (q *queue) Lease(ctx context.Context) (webmap.Job, error) {
	select {
	case job, ok := <-q.waiting:
		if !ok {
			return job, io.EOF
		}
		q.mu.Lock()
		defer q.mu.Unlock()
		q.leased[job.Domain] = true
		return job, nil
	case <-ctx.Done():
		return webmap.Job{}, ctx.Err()
	}
}

func (q *queue) Complete(summary webmap.Summary) {
	time.Sleep(q.slow)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.settle(summary.Domain)
	if q.results[summary.Domain] = summary; len(q.results) == cap(q.waiting) {
		close(q.waiting)
	}
}

func (q *queue) Return(job webmap.Job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.settle(job.Domain)
	q.returned++
	q.waiting <- job
}

func (q *queue) settle(domain string) {
	if !q.leased[domain] {
		q.t.Errorf("%s was settled without a lease", domain)
	}
	delete(q.leased, domain)
}

// pipes is a listener of in-memory connections.
type pipes struct {
	conns  chan net.Conn
	closed chan struct{}
}

func newPipes() *pipes { return &pipes{make(chan net.Conn), make(chan struct{})} }

func (p *pipes) Addr() net.Addr { return &net.UnixAddr{} }

func (p *pipes) Close() error {
	close(p.closed)
	return nil
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case c := <-p.conns:
		return c, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) dial(context.Context) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case p.conns <- far:
		return near, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

// dialSlow puts a slow link with deep buffers in both directions.
func (p *pipes) dialSlow(ctx context.Context) (net.Conn, error) {
	server, err := p.dial(ctx)
	if err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	go trickle(server, far)
	go trickle(far, server)
	return near, nil
}

func trickle(to, from net.Conn) {
	const bytesPerSecond = 16 << 10
	buffer := make(chan []byte, 1<<16)
	go func() {
		defer close(buffer)
		for {
			b := make([]byte, 512)
			n, err := from.Read(b)
			if err != nil {
				return
			}
			buffer <- b[:n]
		}
	}()
	for b := range buffer {
		time.Sleep(time.Duration(len(b)) * time.Second / bytesPerSecond)
		_, _ = to.Write(b)
	}
	to.Close()
}

// rig is a running server, for use in a synctest bubble.
type rig struct {
	*pipes
	stop context.CancelCauseFunc
	wait func() error

	mu     sync.Mutex
	events []Event
}

func serve(t *testing.T, source webmap.Source) *rig {
	t.Helper()
	return serveWith(t, source, ServerConfig{})
}

func serveWith(t *testing.T, source webmap.Source, config ServerConfig) *rig {
	t.Helper()
	ctx, stop := context.WithCancelCause(t.Context())
	r := &rig{pipes: newPipes(), stop: stop}
	config.Notify = func(e Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, e)
	}
	r.wait = background(t, func() error { return Serve(ctx, r.pipes, source, config) })
	return r
}

// background runs f, which must end with t's context, and returns a way to await it.
func background(t *testing.T, f func() error) func() error {
	t.Helper()
	result := make(chan error, 1)
	go func() { result <- f() }()
	wait := sync.OnceValue(func() error { return <-result })
	t.Cleanup(func() { _ = wait() })
	return wait
}

// indexIn returns an indexer that takes d over each job.
func indexIn(d time.Duration) webmap.IndexFunc {
	return func(ctx context.Context, job webmap.Job) (webmap.Summary, error) {
		return webmap.Summary{Domain: job.Domain, Status: webmap.Indexed, Pages: 1}, sleep(ctx, d)
	}
}

// peer plays one side of a connection by hand.
type peer struct {
	net.Conn
	t     *testing.T
	self  id
	other role
}

func (r *rig) connect(t *testing.T) *peer {
	t.Helper()
	c, _ := r.dial(t.Context())
	t.Cleanup(func() { c.Close() })
	return &peer{Conn: c, t: t, other: roleServer}
}

func (r *rig) join(t *testing.T) *peer {
	t.Helper()
	p := r.connect(t)
	p.send(initChannel, methodHello, "")
	p.self = id(p.expect(methodProvision).payload)
	return p
}

func (p *peer) send(c channel, m method, payload string) {
	_, _ = p.Write(packet{sender: p.self, channel: c, method: m, payload: []byte(payload)}.appendTo(nil))
}

// expect returns the next packet, answering Pings unless one is wanted.
func (p *peer) expect(m method) packet {
	p.t.Helper()
	for {
		got, err := readPacket(p, p.other)
		switch {
		case err == nil && got.method == m:
			return got
		case err == nil && got.method == methodPing:
			p.send(heartbeatChannel, methodPong, "")
		default:
			p.t.Fatalf("got %v %s (%v), want %v", got.method, got.payload, err, m)
		}
	}
}

func (p *peer) expectError(c channel, want code) {
	p.t.Helper()
	got := p.expect(methodError)
	if e, err := decode[*protocolError](got); err != nil || e.Code != want || got.channel != c {
		p.t.Fatalf("got %s on %v, want %s on %v", got.payload, got.channel, want, c)
	}
}

// accept takes the next job, and returns its channel.
func (p *peer) accept() channel {
	p.t.Helper()
	c := p.expect(methodIndex).channel
	p.send(c, methodACK, "")
	return c
}
