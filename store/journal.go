package store

import (
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
	"github.com/netcrawl/netcrawl/report/stats"
)

// commitEvery keeps what each transaction costs, whatever it holds, a small part of the work.
const commitEvery = 200 * time.Millisecond

// journal is the run that is being written.
type journal struct {
	id             int64
	start          time.Time
	earlier        time.Duration // the runs before it
	full           bool
	keepFiles      bool
	outages        []node.Outage // as the file has them
	earlierOutages int
	columns        sqlitefile.Columns[node.Row]
	// tally is the store's own, since the record's is ahead of the file or behind it.
	tally *stats.FileTally
}

// Begin adds the record's latest run to the file.
func (s *Store) Begin(record *report.Crawl) error {
	run := record.Run.Origin.Latest()
	s.journal = journal{start: time.Now(), earlier: record.Run.Elapsed, keepFiles: run.Settings.KeepFiles, tally: stats.NewFileTally()}
	s.journal.full = run.Settings.Full
	s.journal.earlierOutages = len(record.Run.Outages)
	return s.file.Insist(func(tx *sql.Tx) error {
		if err := sqlitefile.Each(tx, tallyQuery, scanTally(s.journal.tally)); err != nil {
			return err
		}
		var err error
		if s.journal.columns, err = sqlitefile.ColumnsOf[node.Row](tx, "visits"); err != nil {
			return err
		}
		s.journal.id, err = insertRun(tx, run.Started, storedSettings{run.Version, run.Bootstrap, run.Settings, s.Stream})
		return err
	})
}

// Observe commits the update, which is a consistent moment of the crawl.
func (s *Store) Observe(u *report.Update) error {
	j := &s.journal
	s.fileRows = nil
	next := time.After(commitEvery)
	audit, _ := json.Marshal(u.Audit)
	var tally []byte
	if j.addFiles(u.Visits) {
		tally, _ = json.Marshal(j.tally) // it holds nothing that can fail
	}
	err := s.file.Fill(func(b *sqlitefile.Batch) {
		j.insert(b, u)
		j.saveOutages(b, u.Outages)
		if tally != nil {
			b.Exec(`REPLACE INTO file_tally VALUES (1, ?)`, string(tally))
		}
		b.Exec(`UPDATE runs SET seconds = ?, audit = ? WHERE id = ?`, time.Since(j.start).Seconds(), string(audit), j.id)
	})
	j.outages = u.Outages
	if err == nil && u.Queued+u.Active > 0 {
		<-next
	}
	return err
}

func (j *journal) saveOutages(b *sqlitefile.Batch, outages []node.Outage) {
	if slices.Equal(outages, j.outages) {
		return
	}
	b.Exec(`DELETE FROM outages WHERE run = ?`, j.id)
	for _, o := range outages {
		b.Exec(`INSERT INTO outages VALUES (?, ?, ?, ?, ?)`, j.id, o.Start.Format(time.RFC3339Nano), o.Seconds, string(o.Cause), o.Worker)
	}
}

// addFiles reports whether the visits changed the tally.
func (j *journal) addFiles(visits []report.Visit) (changed bool) {
	for _, v := range visits {
		if v.Share != nil && v.Share.Outcome == node.ListWhole {
			j.tally.Add(v.Share)
			changed = true
		}
	}
	return changed
}

// End notes how the run ended.
func (s *Store) End(record *report.Crawl) error {
	run := record.Run
	notes, _ := json.Marshal(append([]string{}, run.Notes...))
	return s.file.Fill(func(b *sqlitefile.Batch) {
		s.journal.saveOutages(b, run.Outages[s.journal.earlierOutages:])
		for six, four := range record.Servents().Twins() { // some are joined only now
			b.Exec(`INSERT OR IGNORE INTO twins VALUES (?, ?)`, int64(six), int64(four))
		}
		b.Exec(`UPDATE runs SET seconds = ?, ended = ?, held_by = ?, peak_sockets = ?, socket_use = ?, notes = ?, failure = ? WHERE id = ?`,
			(run.Elapsed - s.journal.earlier).Seconds(), string(run.Ending), string(run.Limit), run.PeakSockets, run.SocketUse, string(notes), run.Failure, s.journal.id)
	})
}
