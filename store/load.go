package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"time"

	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/report/stats"
)

// loader checks all that it reads, since the file invites editing by hand.
type loader struct {
	index   *node.Index
	record  *report.Crawl
	files   map[node.ID][]node.File
	options report.Options
	version int // of the format

	resuming   bool
	unfinished []*node.Result // when resuming, the visits that have a checkpoint

	ids []node.ID // scratch
}

func newLoader(options report.Options, version int) *loader {
	index := node.NewIndex()
	return &loader{
		index: index, record: report.New(index, options), options: options, version: version,
		files: map[node.ID][]node.File{},
	}
}

func (l *loader) load(tx *sql.Tx) error {
	failure := `failure`
	if l.version < 2 {
		failure = `''`
	}
	each := func(query string, scan func(*sql.Rows) error) func(*sql.Tx) error {
		return func(tx *sql.Tx) error { return sqlitefile.Each(tx, query, scan) }
	}
	for _, table := range []struct {
		name   string
		load   func(*sql.Tx) error
		wanted bool
	}{
		{"runs", each(`SELECT started, `+settingsColumn(l.version)+`, seconds, ended, held_by, peak_sockets, socket_use, notes, `+failure+` FROM runs ORDER BY id`, l.run), true},
		{"runs", each(`SELECT audit FROM runs`, l.audit), l.version >= 3},
		{"outages", each(`SELECT start, seconds, cause, worker FROM outages ORDER BY rowid`, l.outage), l.version >= 2},
		{"addresses", l.loadAddresses, true},
		{"addresses", each(`SELECT id, listed_agent FROM addresses WHERE listed_agent != ''`, l.naming), l.version >= 3 && !l.options.Summary},
		{"twins", each(`SELECT ipv6, ipv4 FROM twins`, l.twins), l.version >= 2},
		{"files", each(`SELECT node, name, size, coalesce(sha1, '') FROM files ORDER BY rowid`, l.file), l.options.FileNames && !l.resuming},
		{"visits", l.loadVisits, true},
		{"file_tally", each(tallyQuery, scanTally(l.record.Files)), true},
	} {
		if !table.wanted {
			continue
		}
		if err := table.load(tx); err != nil {
			return fmt.Errorf("table %s: %w", table.name, err)
		}
	}
	return nil
}

// run adds up the runs' origins and times. All else is the last one's.
func (l *loader) run(rows *sql.Rows) error {
	var (
		started        string
		seconds        float64
		encoded, notes []byte
		settings       storedSettings
	)
	run := &l.record.Run
	if err := rows.Scan(&started, &encoded, &seconds, &run.Ending, &run.Limit, &run.PeakSockets, &run.SocketUse, &notes, &run.Failure); err != nil {
		return err
	}
	date, err := time.Parse(time.RFC3339, started)
	err = errors.Join(err, json.Unmarshal(encoded, &settings), json.Unmarshal(notes, &run.Notes))
	bootstrap := []string{}
	for _, start := range settings.Bootstrap { // a file may hold a cache's token
		bootstrap = append(bootstrap, text.WithoutUserinfo(start))
	}
	run.Failure = text.WithoutUserinfo(run.Failure)
	l.record.Begin(report.Origin{Started: date.UTC(), Version: settings.Version, Bootstrap: bootstrap, Settings: settings.Settings})
	run.Elapsed += time.Duration(math.Round(seconds * float64(time.Second)))
	return err
}

func (l *loader) audit(rows *sql.Rows) error {
	var (
		encoded []byte
		audit   node.Audit
	)
	if err := rows.Scan(&encoded); err != nil {
		return err
	}
	err := json.Unmarshal(encoded, &audit)
	l.record.Run.Audit = l.record.Run.Audit.Plus(audit)
	return err
}

func (l *loader) outage(rows *sql.Rows) error {
	var (
		o     node.Outage
		start []byte
	)
	if err := rows.Scan(&start, &o.Seconds, &o.Cause, &o.Worker); err != nil {
		return err
	}
	err := o.Start.UnmarshalText(start)
	l.record.Run.Outages = append(l.record.Run.Outages, o)
	return err
}

type addressRow struct {
	id, found           int64
	addr, role, untried string
}

func (l *loader) loadAddresses(tx *sql.Tx) error {
	scan := func(rows *sql.Rows, row *addressRow) error {
		return rows.Scan(&row.id, &row.addr, &row.role, &row.untried, &row.found)
	}
	return sqlitefile.EachAhead(tx, `SELECT id, addr, listed_as, untried, found_ms FROM addresses ORDER BY id`, scan, l.address)
}

func (l *loader) address(row *addressRow) error {
	addr, err := netip.ParseAddrPort(row.addr)
	if _, repeated := l.index.Lookup(addr); err != nil || repeated || row.id != int64(l.index.Len()) {
		return fmt.Errorf("node %d, %q, is no new address with the next ID; was a row edited or deleted?", row.id, row.addr)
	}
	listedAs, roleErr := node.ParseRole(row.role)
	outcome, outcomeErr := node.ParseOutcome(node.StatusUntried.String(), row.untried)
	l.record.Heard(report.Hearsay{ID: l.index.Add(addr), Role: listedAs, Untried: outcome, At: time.Duration(row.found) * time.Millisecond})
	return errors.Join(roleErr, outcomeErr)
}

func (l *loader) naming(rows *sql.Rows) error {
	var n report.Naming
	if err := rows.Scan(&n.ID, &n.Agent); err != nil {
		return err
	}
	l.record.Named(n)
	return nil
}

func (l *loader) twins(rows *sql.Rows) error {
	var six, four node.ID
	if err := rows.Scan(&six, &four); err != nil {
		return err
	}
	if int64(max(six, four)) >= int64(l.index.Len()) || !l.record.Servents().Join(six, four) {
		return fmt.Errorf("nodes %d and %d are not an IPv6 and an IPv4 address, each with no other twin", six, four)
	}
	return nil
}

func (l *loader) file(rows *sql.Rows) error {
	id, file, err := scanFile(rows)
	l.files[id] = append(l.files[id], file)
	return err
}

const tallyQuery = `SELECT tally FROM file_tally`

func scanTally(into *stats.FileTally) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var tally []byte
		if err := rows.Scan(&tally); err != nil {
			return err
		}
		return json.Unmarshal(tally, into)
	}
}
