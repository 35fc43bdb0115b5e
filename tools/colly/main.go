// Command colly compares netcrawl's indexer with gocolly/colly in pages per CPU
// second. The simulated web and each run have a process of their own, so that
// none is charged for another's work or garbage.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/webmap"
	"github.com/netcrawl/netcrawl/webmap/simweb"
)

// roleWeb is the role of the process that serves the simulated web.
const roleWeb = "web"

// world is what the web's process tells the contenders.
type world struct {
	Proxy string
	Truth []webmap.Summary
}

type options struct {
	domains, jobs, repeats int
	seed                   uint64
	role, profile          string
}

func main() {
	var o options
	flag.IntVar(&o.domains, "domains", 2000, "domains in the simulated web")
	flag.IntVar(&o.jobs, "jobs", 32, "domains read at once")
	flag.IntVar(&o.repeats, "repeats", 5, "runs of each contender")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the simulated web")
	flag.StringVar(&o.profile, "profile", "", "write CPU profiles to `PREFIX`.netcrawl and PREFIX.colly")
	flag.StringVar(&o.role, "role", "", "the part that a child process plays")
	flag.Parse()

	var err error
	switch {
	case o.jobs < 1 || o.repeats < 1:
		err = fmt.Errorf("-jobs is %d and -repeats is %d; each must be 1 or more", o.jobs, o.repeats)
	case o.role == "":
		err = compare(o)
	case o.role == roleWeb:
		err = serve(o)
	default:
		err = contend(o)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "colly:", err)
		os.Exit(1)
	}
}

// serve runs the simulated web until its standard input closes.
func serve(o options) error {
	web, err := simweb.Start(simweb.Config{Domains: o.domains, Seed: o.seed})
	if err != nil {
		return err
	}
	defer web.Close()
	if err := json.NewEncoder(os.Stdout).Encode(world{web.Addr().String(), slices.Collect(web.Truth())}); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func child(role string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", append([]string{"-role", role}, os.Args[1:]...)...)
	cmd.Stderr = os.Stderr
	return cmd
}

func compare(o options) error {
	web := child(roleWeb)
	stop, err := web.StdinPipe()
	if err != nil {
		return err
	}
	out, err := web.StdoutPipe()
	if err != nil {
		return err
	}
	if err := web.Start(); err != nil {
		return err
	}
	defer func() { stop.Close(); _ = web.Wait() }()
	description, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return fmt.Errorf("the simulated web did not start: %w", err)
	}

	names := []string{netcrawlName, collyName}
	rates, pages := map[string][]float64{}, 0
	for range o.repeats {
		for _, name := range names { // in turns, so that drift falls on both
			s, err := runContender(name, description)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			rates[name] = append(rates[name], float64(s.Pages)/s.CPU.Seconds())
			pages = s.Pages
		}
	}
	table := text.NewTable("pages per CPU second", ">median", ">least", ">most")
	for _, name := range names {
		r := rates[name]
		table.Row(name, text.Number(median(r)), text.Number(slices.Min(r)), text.Number(slices.Max(r)))
	}
	fmt.Printf("%s, %s, %d at once, %s each; %s on %s. Every run found the true links.\n\n%s\nratio of medians: %.2f\n",
		text.Plural(o.domains, "domain"), text.Plural(pages, "page"), o.jobs, text.Plural(o.repeats, "run"),
		runtime.Version(), text.Plural(runtime.NumCPU(), "CPU"), table, median(rates[netcrawlName])/median(rates[collyName]))
	return nil
}

func runContender(name, description string) (s score, err error) {
	cmd := child(name)
	cmd.Stdin = strings.NewReader(description)
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &s)
	}
	return s, err
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
