package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/listfile"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/webmap"
)

const (
	maxRowWarnings = 20 // for each list
	// A domain's starts must fit in one message to a worker.
	maxListedStarts = 1000
	maxListedBytes  = 128 << 10
)

// startList gathers the rows of lists into one job for each domain.
type startList struct {
	jobs    []webmap.Job
	domains map[string]listedDomain
}

type listedDomain struct {
	job   int // its place in jobs
	bytes int // of its starts
}

// isList reports whether an argument names a list, as "@FILE" and "-" do.
func isList(arg string) bool { return arg == "-" || strings.HasPrefix(arg, "@") }

// read adds the list that arg names. It warns of each row that it cannot use.
func (l *startList) read(ctx context.Context, e *command.Env, arg string) error {
	name, r := "standard input", command.Interruptible(ctx, e.Stdin)
	if arg != "-" {
		file, err := os.Open(arg[len("@"):])
		if err != nil {
			return fmt.Errorf("cannot read the list: %w", err)
		}
		defer file.Close()
		defer context.AfterFunc(ctx, func() { _ = file.Close() })()
		name, r = file.Name(), file
	}
	content, err := listfile.Open(r)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", name, cmp.Or(ctx.Err(), err))
	}
	var rows, skipped int
	err = siteList().Read(content, func(row listfile.Row) error {
		site, err := siteOf(row)
		if err == nil {
			err = l.add(site)
		}
		if errors.Is(err, errWhichColumn) {
			return err
		}
		if rows++; err != nil {
			if skipped++; skipped <= maxRowWarnings {
				e.Log.Warn().Msg(text.Terminal(fmt.Sprintf("%s, %v", name, row.Wrap(err))))
			}
		}
		return listfile.CheckCount(rows)
	})
	if err != nil {
		return fmt.Errorf("%s, %w", name, cmp.Or(ctx.Err(), err))
	}
	if skipped > maxRowWarnings {
		e.Log.Warn().Msgf("%s: skipped %s in all", text.Terminal(name), text.Plural(skipped, "row"))
	}
	if rows == skipped {
		return fmt.Errorf("%s lists no domain; write one on each line, as example.org or 1,example.org", name)
	}
	return nil
}

func (l *startList) add(site string) error {
	job, err := webmap.NewJob(site)
	if err != nil {
		return err
	}
	if l.domains == nil {
		l.domains = map[string]listedDomain{}
	}
	d, known := l.domains[job.Domain]
	if !known {
		d.job = len(l.jobs)
		l.jobs = append(l.jobs, webmap.Job{Domain: job.Domain})
	}
	start, starts := job.Start[0], &l.jobs[d.job].Start
	if len(*starts) == maxListedStarts || d.bytes+len(start) > maxListedBytes {
		return fmt.Errorf("%s has %s already, and takes no more", job.Domain, text.Plural(len(*starts), "start"))
	}
	if !slices.Contains(*starts, start) {
		*starts = append(*starts, start)
		d.bytes += len(start)
	}
	l.domains[job.Domain] = d
	return nil
}

const knownHeadings = "a heading may call the column url, domain, homepage, website, origin, host or site"

var errWhichColumn = errors.New("two columns may hold the site; " + knownHeadings)

func siteList() listfile.Table {
	return listfile.Table{
		Columns:  []string{"url domain homepage website origin rootdomain domainname hostname host hostrev link address site urls domains sites hosts *url *domain", "hostrev"},
		HasEntry: func(line listfile.Line) bool { return slices.ContainsFunc(line.Fields(), looksLikeSite) },
	}
}

// siteOf returns the cell that the heading names, or else the first that looks like a site.
func siteOf(row listfile.Row) (string, error) {
	if row.Named != nil && row.Named[0] == row.Named[1] { // Common Crawl's ranks write example.org as org.example
		labels := strings.Split(row.Named[0], ".")
		slices.Reverse(labels)
		row.Named[0] = strings.Join(labels, ".")
	}
	if row.Named != nil && looksLikeSite(row.Named[0]) {
		return row.Named[0], row.Misfit
	}
	words := row.Fields()
	i := slices.IndexFunc(words, looksLikeSite)
	if i < 0 {
		return "", errors.New("no column holds a domain or a URL; " + knownHeadings)
	} else if row.Named != nil {
		return "", fmt.Errorf("%.60q, in the column that the heading names, is not a domain or a URL", row.Named[0])
	}
	cells := slices.DeleteFunc(row.Cells(), func(cell string) bool { return strings.Contains(cell, " ") || !looksLikeSite(cell) })
	isOurReport := strings.HasPrefix(row.Title, "name,status,")
	inTable := len(listfile.Line{Text: row.Title}.Cells()) > 1
	switch text := strings.TrimSpace(row.Text); {
	case inTable && len(cells) > 1 && !isOurReport:
		return "", errWhichColumn
	case !inTable && strings.HasPrefix(text, words[i]) && hasPath(words[i]): // which may hold what separates cells
		return strings.TrimRight(strings.Fields(text)[0], ",;"), nil
	case len(cells) > 0 && (i > 0 || hasPath(words[0])):
		return cells[0], nil
	}
	return words[i], nil
}

func hasPath(site string) bool { return strings.Contains(strings.Replace(site, "://", "", 1), "/") }

// looksLikeSite passes over ranks and dates, which a URL parser would take for IPv4
// addresses. A domain ends in a name of two characters or more, as "J.Q." and "4.1E7" do not.
func looksLikeSite(cell string) bool {
	host := cell[:strings.IndexAny(cell+"/", "/?#")]
	name, _, _ := strings.Cut(strings.ReplaceAll(host, "。", "."), ":")
	top := []rune(path.Ext(strings.TrimSuffix(name, ".")))
	if strings.Contains(cell, "://") || strings.EqualFold(name, "localhost") || len(top) > 2 && unicode.IsLetter(top[1]) {
		return true
	}
	_, addrErr := netip.ParseAddr(strings.Trim(host, "[]"))
	_, addrPortErr := netip.ParseAddrPort(host)
	return addrErr == nil || addrPortErr == nil
}
