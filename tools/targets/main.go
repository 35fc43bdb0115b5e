// Command targets runs the experiments of docs/performance.md, or those that
// its arguments name, and judges the project's speed targets. Run it with "make targets".
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/rs/zerolog"

	"github.com/netcrawl/netcrawl/bench"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

type session struct {
	netcrawl, floor, against, nats, out string

	nodes int
	log   zerolog.Logger
}

func main() {
	s := session{log: zerolog.New(zerolog.NewConsoleWriter(func(w *zerolog.ConsoleWriter) { w.Out = os.Stderr })).With().Timestamp().Logger()}
	flag.StringVar(&s.netcrawl, "netcrawl", "netcrawl", "the `path` of the program to measure")
	flag.StringVar(&s.floor, "floor", "floor", "the `path` of a build of tools/floor")
	flag.StringVar(&s.against, "against", "", "the `path` of an earlier release")
	flag.StringVar(&s.nats, "nats", "", "the `URL` of a NATS server with JetStream, for the cluster experiment")
	flag.StringVar(&s.out, "out", "", "write each experiment's figures and charts under this `directory`")
	flag.IntVar(&s.nodes, "nodes", 0, "try the experiments on `N` nodes, and judge nothing")
	flag.Parse()
	if err := s.run(context.Background(), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (s *session) run(ctx context.Context, chosen []string) error {
	var other []bench.Contender
	if s.against != "" {
		c, err := bench.Other(s.against)
		if err != nil {
			return err
		}
		other = append(other, c)
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	for _, path := range []*string{&s.netcrawl, &s.floor} { // they run in another directory
		if !filepath.IsAbs(*path) {
			*path = filepath.Join(dir, *path)
		}
	}
	var names []string
	runs := map[string]func() error{
		"live":    func() error { return s.live(ctx) },
		"monitor": func() error { return s.monitor(ctx) },
	}
	for _, e := range experiments(s.floor, other, s.nats) {
		names = append(names, e.plan.Name)
		runs[e.plan.Name] = func() error { return s.measure(ctx, e) }
	}
	names = append(names, "live", "monitor")
	if len(chosen) == 0 {
		chosen = names
	}
	if i := slices.IndexFunc(chosen, func(name string) bool { return runs[name] == nil }); i >= 0 {
		return fmt.Errorf("no experiment is called %q; choose from %q, or with -nats also cluster", chosen[i], names)
	}
	for _, name := range chosen {
		fmt.Printf("\n== %s\n", name)
		err = errors.Join(err, runs[name]())
	}
	return err
}

func (s *session) measure(ctx context.Context, e experiment) error {
	if s.nodes > 0 {
		e.plan.Repeats = 1
		for i := range e.plan.Scenarios {
			e.plan.Scenarios[i].Nodes, e.plan.Scenarios[i].Sockets = s.nodes, s.nodes
		}
	}
	dir := filepath.Join(s.out, e.plan.Name)
	if s.out != "" {
		if err := bench.PrepareDir(dir); err != nil {
			return err
		}
	}
	results, err := e.plan.Run(ctx, s.netcrawl, s.log)
	if err := cmp.Or(err, results.WriteText(os.Stdout)); err != nil {
		return err
	}
	s.judge(e.targets(results), !results.Faulty())
	if s.out != "" {
		_, err = results.Save(dir)
	}
	return cmp.Or(err, results.Err())
}

func (s *session) monitor(ctx context.Context) error {
	results, err := bench.MeasureMonitor(ctx, s.netcrawl, bench.Options{Nodes: s.nodes}, s.log)
	if err != nil {
		return err
	}
	err = results.WriteText(os.Stdout)
	s.judge(monitorTargets(results), results.Late == 0)
	return err
}

// judge prints the targets that have a figure. Only sound runs at full size earn a verdict.
func (s *session) judge(targets []target, sound bool) {
	table := text.NewTable("figure", ">median", "range", "bound", "verdict")
	for _, t := range targets {
		figure, ok := t.figure.Spread()
		if !ok {
			continue
		}
		verdict := "not judged"
		if sound && s.nodes == 0 {
			verdict = t.bound.verdict(figure)
		}
		table.Row(t.name, fmt.Sprintf("%.2f", figure.Median), fmt.Sprintf("%.2f-%.2f", figure.Min, figure.Max), t.bound.words, verdict)
	}
	fmt.Printf("\n%v", table)
}
