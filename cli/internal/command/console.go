package command

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	gnetlogging "github.com/panjf2000/gnet/v2/pkg/logging"
	"github.com/rs/zerolog"
	"github.com/rs/zerolog/diode"
	"golang.org/x/term"
)

const (
	terminalRefresh = 100 * time.Millisecond
	logRefresh      = 10 * time.Second
	eraseLine       = "\r\x1b[K"
)

// FieldGap parts the fields of a live line. A narrow terminal shows as many whole fields as fit.
const FieldGap = "  "

// Console is standard error: log lines, and on a terminal a live line below them.
type Console struct {
	out      io.Writer
	terminal *os.File // nil if out is not one

	mu   sync.Mutex
	live string
}

// NewConsole returns the console that writes to out.
func NewConsole(out io.Writer) *Console {
	c := &Console{out: out}
	if IsTerminal(out) && os.Getenv("TERM") != "dumb" {
		c.terminal = out.(*os.File)
	}
	return c
}

// IsLive reports whether the console shows a live line.
func (c *Console) IsLive() bool { return c.terminal != nil }

// IsTerminal reports whether a reader or a writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Write prints whole lines above the live one.
func (c *Console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live == "" {
		return c.out.Write(p)
	}
	_, err := fmt.Fprintf(c.out, "%s%s%s", eraseLine, p, c.live)
	return len(p), err
}

func (c *Console) show(line string) {
	// A line that wrapped could not be erased.
	if width, _, err := term.GetSize(int(c.terminal.Fd())); err == nil && width > 0 {
		line = fit(line, width-1)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.live = line
	fmt.Fprint(c.out, eraseLine, line)
}

// fit drops fields from the end of a line until it has at most width characters. Only the first is ever cut.
func fit(line string, width int) string {
	for utf8.RuneCountInString(line) > width {
		last := strings.LastIndex(line, FieldGap)
		if last < 0 {
			return fmt.Sprintf("%.*s", width, line)
		}
		line = line[:last]
	}
	return line
}

// Logger returns a logger on the console, and a function that flushes it.
func (c *Console) Logger(level zerolog.Level) (_ zerolog.Logger, flush func()) {
	stamp := time.TimeOnly
	if c.terminal == nil { // a log that is kept may span days
		stamp = time.RFC3339
	}
	var out io.Writer = zerolog.ConsoleWriter{Out: c, TimeFormat: stamp, NoColor: c.terminal == nil || os.Getenv("NO_COLOR") != ""}
	flush = func() {}
	if level == zerolog.DebugLevel {
		// The reactor logs each visit, and must not wait for a slow terminal.
		queue := diode.NewWriter(out, 1<<16, 10*time.Millisecond, func(missed int) {
			fmt.Fprintf(c, "(%d log lines were dropped)\n", missed)
		})
		out = queue
		flush = func() { _ = queue.Close() }
	}
	log := zerolog.New(out).Level(level).With().Timestamp().Logger()
	gnetlogging.SetDefaultLoggerAndFlusher(gnetLogger{log}, nil) // its own writes to stdout
	return log, flush
}

// Watch shows describe's line until stop is called: live on a terminal, and
// otherwise in the log now and then.
func (e *Env) Watch(describe func() string) (stop func()) {
	if !e.Log.Info().Enabled() {
		return func() {}
	}
	show, period := func(line string) { e.Log.Info().Msg(line) }, logRefresh
	if e.Console.IsLive() {
		show, period = e.Console.show, terminalRefresh
	}
	var watcher sync.WaitGroup
	done := make(chan struct{}) // closed by stop
	watcher.Go(func() {
		for tick := time.Tick(period); ; {
			select {
			case <-tick:
				show(describe())
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		watcher.Wait()
		if e.Console.IsLive() {
			e.Console.show("")
		}
	}
}

type gnetLogger struct{ log zerolog.Logger }

func (g gnetLogger) Debugf(format string, args ...any) { g.log.Debug().Msgf(format, args...) }
func (g gnetLogger) Infof(format string, args ...any)  { g.log.Debug().Msgf(format, args...) }
func (g gnetLogger) Warnf(format string, args ...any)  { g.log.Warn().Msgf(format, args...) }
func (g gnetLogger) Errorf(format string, args ...any) { g.log.Error().Msgf(format, args...) }
func (g gnetLogger) Fatalf(format string, args ...any) { g.log.Error().Msgf(format, args...) }
