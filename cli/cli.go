// Package cli is netcrawl's command line: the root command, and one file for
// each Gnutella command. The web and the census bring their own commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/cli/internal/census"
	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/cli/internal/web"
	"github.com/netcrawl/netcrawl/frontier/guard"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/internal/version"
)

// The exit codes. A signal's is main's to add.
const (
	exitOK         = 0
	exitFailed     = 1
	exitUsage      = 2
	exitBrokenPipe = 128 + int(syscall.SIGPIPE)
)

const description = `Crawl a Gnutella network from one epoll reactor, and report every node.

Examples:

    netcrawl demo                                      crawl a simulated network
    netcrawl crawl --time 15m example.org:6346         crawl a real one
    netcrawl crawl --full --format json @hosts.txt     with files, from a list
    netcrawl -minimal timeout=30 example.org:6346 15   the classic form

Any flag can also come from a variable: NETCRAWL_MAX_NODES for --max-nodes.

The classic form is: netcrawl <-full|-minimal> [timeout=SECONDS] HOST:PORT MINUTES [crawl flags]`

type commands struct {
	Crawl     crawlCommand     `cmd:"" help:"Crawl a Gnutella network from its bootstrap nodes."`
	Demo      demoCommand      `cmd:"" help:"Crawl a simulated network, in a few seconds and with no set-up."`
	Monitor   monitorCommand   `cmd:"" help:"Watch a Gnutella network over time: who comes, who goes, and for how long."`
	Report    reportCommand    `cmd:"" help:"Report on a stored crawl: as it ran, as a graph, or as a web page."`
	Diff      diffCommand      `cmd:"" help:"Compare two stored crawls."`
	Anonymize anonymizeCommand `cmd:"" aliases:"anonymise" help:"Copy a crawl's or a monitor's file so that it can be published."`
	Worker    workerCommand    `cmd:"" help:"Work for the crawls and web maps on a NATS server."`
	Simulate  simulateCommand  `cmd:"" help:"Serve a simulated Gnutella network or web on loopback, or invent a census."`
	Bench     benchCommand     `cmd:"" help:"Compare the reactor with blocking I/O, on a simulated network."`
	Web       web.Command      `cmd:"" help:"Map which domains of the web link to which."`
	Census    census.Command   `cmd:"" help:"Read, sum up and map the Internet census files of USC/ISI."`

	Completion     completionCommand `cmd:"" help:"Print a script that makes Tab complete netcrawl's arguments."`
	VersionCommand versionCommand    `cmd:"" name:"version" help:"Show the version."`

	Quiet   bool             `short:"q" xor:"noise" help:"Log only warnings, and show no progress."`
	Verbose bool             `short:"v" xor:"noise" help:"Log every visit."`
	Version kong.VersionFlag `help:"Show the version."`
}

// Run runs a command line and returns its exit code. When ctx ends, the
// command stops and reports what it has.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	err := run(ctx, args, &command.Env{Stdin: stdin, Stdout: stdout, Console: command.NewConsole(stderr), Network: guard.System(), Agent: version.Agent()})
	if err == nil {
		return exitOK
	}
	if errors.Is(err, syscall.EPIPE) { // the reader of stdout has had enough
		return exitBrokenPipe
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return exitFailed
	}
	message, code := nameFlags(plainly(err)), exitFailed
	if misuse.Is(err) { // which quotes what was typed
		message, code = text.WithoutUserinfo(message), exitUsage
	}
	fmt.Fprintln(stderr, "netcrawl:", text.Terminal(message))
	return code
}

func run(ctx context.Context, args []string, e *command.Env) error {
	args, err := translateClassic(args)
	if err != nil {
		return err
	}
	var (
		root     commands
		answered bool // by --help or --version
	)
	parser := kong.Must(&root,
		kong.Name("netcrawl"), kong.Description(description), kong.Vars{"version": "netcrawl " + version.String()},
		kong.Writers(e.Stdout, e.Console), kong.Exit(func(int) { answered = true }),
		kong.Help(printHelp), kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
		kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(decodeDuration)),
		kong.TypeMapper(reflect.TypeFor[int](), kong.MapperFunc(decodeCount)),
		kong.Resolvers(kong.ResolverFunc(fromVariable)),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(e))
	if len(args) == 0 {
		_, _ = parser.Parse([]string{"--help"})
		return misuse.Errorf("no command was given; to see one at work, run: netcrawl demo")
	}
	if args[0] == "help" {
		args = append(args[1:len(args):len(args)], "--help")
	}
	line, err := parser.Parse(args)
	if answered {
		return nil
	}
	if err == nil {
		err = keepDenials(line)
	}
	if err != nil {
		return misuse.Mark(explain(err, args))
	}

	level := zerolog.InfoLevel
	if root.Quiet {
		level = zerolog.WarnLevel
	} else if root.Verbose {
		level = zerolog.DebugLevel
	}
	var flush func()
	e.Log, flush = e.Console.Logger(level)
	defer flush()
	return line.Run()
}

// printHelp shows the flags that a bare command takes, which are those of its default subcommand.
func printHelp(options kong.HelpOptions, line *kong.Context) error {
	if c := line.Selected(); c != nil && c.DefaultCmd != nil && len(c.DefaultCmd.Flags) > 0 {
		line.Path = append(line.Path, &kong.Path{Parent: c, Command: c.DefaultCmd, Flags: c.DefaultCmd.Flags})
	}
	return kong.DefaultHelpPrinter(options, line)
}
