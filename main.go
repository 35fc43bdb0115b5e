// Netcrawl maps networks. Its main job is to crawl a Gnutella overlay from one
// epoll reactor; run "netcrawl --help" for the rest.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/netcrawl/netcrawl/cli"
)

func main() {
	ctx, interrupt := context.WithCancel(context.Background())
	signals, caught := make(chan os.Signal, 1), make(chan syscall.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	signal.Ignore(syscall.SIGPIPE) // losing stderr must not lose the report
	go func() {
		caught <- (<-signals).(syscall.Signal)
		signal.Stop(signals) // a second signal ends the process at once
		interrupt()
	}()

	code := cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	select {
	case sig := <-caught:
		os.Exit(128 + int(sig))
	default:
		os.Exit(code)
	}
}
