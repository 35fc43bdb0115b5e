package web

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/webmap/robots"
)

type robotsCommand struct {
	File  string `arg:"" help:"A robots.txt file, or - for standard input."`
	Agent string `arg:"" help:"The crawler's name, as in netcrawl."`
	URL   string `arg:"" help:"The URL to judge, or just its path."`
}

func (c *robotsCommand) Run(ctx context.Context, e *command.Env) error {
	// Any other name would silently get the rules for "*".
	if name, _, _ := strings.Cut(c.Agent, "/"); name == "" || strings.ContainsAny(name[:1], " \t") || strings.HasSuffix(name, ":") {
		return misuse.Errorf("%q is no crawler's name; write it as: netcrawl web robots FILE netcrawl URL", c.Agent)
	}
	path, err := c.path()
	if err != nil {
		return err
	}
	file, err := c.read(ctx, e)
	if err != nil {
		return misuse.Errorf("cannot read the robots.txt file: %w; give a saved copy of it, or - for standard input", err)
	}
	if len(file) > robots.MaxSize {
		e.Log.Warn().Msgf("only the first %d KiB of the file count", robots.MaxSize>>10)
	}
	rules := robots.Parse(file, c.Agent)
	var answer string
	switch d := rules.Decide(path); {
	case d.Line == 0:
		answer = "allowed: no rule applies\n"
	case d.Allowed:
		answer = fmt.Sprintf("allowed by line %d: %s\n", d.Line, text.Terminal(d.Rule))
	default:
		answer = fmt.Sprintf("disallowed by line %d: %s\n", d.Line, text.Terminal(d.Rule))
	}
	if rules.CrawlDelay > 0 {
		answer += fmt.Sprintf("crawl delay: %v\n", rules.CrawlDelay)
	}
	_, err = io.WriteString(e.Stdout, answer)
	return err
}

// path returns the path and query that a browser would ask for.
func (c *robotsCommand) path() (string, error) {
	const origin = "https://example.org"
	raw := c.URL
	if strings.HasPrefix(raw, "/") {
		raw = origin + raw
	}
	u, err := whatwg.Parse(raw)
	if err != nil || u.Hostname() == "" {
		return "", misuse.Errorf("%q is neither a URL nor a path; write it as %s/page or /page", c.URL, origin)
	}
	// Unlike Search, the whole URL keeps the "?" of an empty query.
	path := u.Pathname()
	if _, query, ok := strings.Cut(u.Href(true), "?"); ok {
		path += "?" + query
	}
	return path, nil
}

func (c *robotsCommand) read(ctx context.Context, e *command.Env) ([]byte, error) {
	r := e.Stdin
	if c.File != "-" {
		f, err := os.Open(c.File)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		r = f
	}
	return io.ReadAll(io.LimitReader(command.Interruptible(ctx, r), robots.MaxSize+1))
}
