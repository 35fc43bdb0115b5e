package bench

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"syscall"
	"time"

	_ "modernc.org/sqlite" // the driver
)

// The long history. Each address has a session in each period, so the count of addresses sets its size.
const (
	historyLength  = 90 * 24 * time.Hour
	historyPeriods = 20
	// historyAddresses is for each live node of the benchmark: 100,000 make 10 million sessions.
	historyAddresses = 5
)

// historyResults is what an old file costs.
type historyResults struct {
	Sessions int     `json:"sessions"`
	FileMB   float64 `json:"file_mb"`
	Totals   float64 `json:"totals_seconds"` // to make them, once, while the monitor watches
	Start    float64 `json:"start_seconds"`
	Page     float64 `json:"page_seconds"`
	Stop     float64 `json:"stop_seconds"` // with the summary
}

// oldMonitor runs a monitor on a file that it can also look into.
type oldMonitor struct {
	program, dir, bootstrap, listen string

	db *sql.DB
}

// measureHistory gives a monitor's file a long past, lets one run make its totals, and times the next.
func measureHistory(ctx context.Context, program, dir string, addresses int) (*historyResults, error) {
	network, err := startSimulator(ctx, program, Scenario{Profile: instant, Nodes: 100})
	if err != nil {
		return nil, err
	}
	defer network.stop()
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := oldMonitor{program: program, dir: dir, bootstrap: network.bootstrap.String(), listen: free.Addr().String()}
	path := filepath.Join(dir, "old.db")
	m.db, err = sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)&_pragma=cache_size(-400000)")
	if err := cmp.Or(err, free.Close()); err != nil {
		return nil, err
	}
	defer m.db.Close()
	m.db.SetMaxIdleConns(0) // so that the monitor has the file to itself when it stops

	r := new(historyResults)
	if _, _, err := m.run(ctx, `SELECT count(*) FROM run_log`, nil); err != nil {
		return nil, err
	}
	if r.Sessions, err = m.invent(ctx, addresses); err != nil {
		return nil, err
	}
	if r.Totals, _, err = m.run(ctx, fmt.Sprintf(`SELECT count(*) FROM totals WHERE last_node >= %d`, addresses), nil); err != nil {
		return nil, err
	}
	if r.Start, r.Stop, err = m.run(ctx, `SELECT count(*) = 3 FROM run_log`, &r.Page); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	r.FileMB = float64(info.Size()) / 1e6
	return r, nil
}

// run returns the seconds until a query of the file holds, and those that a stop then takes. In between, it times the page if asked to.
func (m oldMonitor) run(ctx context.Context, ready string, page *float64) (untilReady, stop float64, err error) {
	began := time.Now()
	p, err := start(ctx, m.program, m.dir, []string{"monitor", "--db", "old.db", "--listen", m.listen, m.bootstrap})
	if err != nil {
		return 0, 0, err
	}
	ended := make(chan error, 1)
	go func() {
		_, _ = io.Copy(io.Discard, p.stdout)
		ended <- p.wait()
	}()
	for holds := false; !holds; {
		select {
		case err := <-ended:
			return 0, 0, cmp.Or(ctx.Err(), fmt.Errorf("the monitor of a long history ended early: %w", err))
		case <-time.After(5 * samplePeriod):
			_ = m.db.QueryRowContext(ctx, ready).Scan(&holds) // it fails until the file is made
		}
	}
	untilReady = time.Since(began).Seconds()
	if page != nil {
		*page, err = timePage(ctx, "http://"+m.listen)
	}
	began = time.Now()
	_ = p.Process.Signal(syscall.SIGTERM)
	if failure := <-ended; p.ProcessState.ExitCode() != 128+int(syscall.SIGTERM) {
		err = cmp.Or(err, failure)
	}
	return untilReady, time.Since(began).Seconds(), err
}

func timePage(ctx context.Context, url string) (seconds float64, err error) {
	began := time.Now()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	response, err := new(http.Transport).RoundTrip(request) // with no proxy
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("the monitor's page gave %s", response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return time.Since(began).Seconds(), err
}

// invent replaces what the file has seen with a long history, and returns its sessions. They last
// from 10 minutes to 3 hours. The addresses are on loopback, at the simulator's port.
func (m oldMonitor) invent(ctx context.Context, addresses int) (sessions int, err error) {
	bootstrap, err := netip.ParseAddrPort(m.bootstrap)
	if err != nil {
		return 0, err
	}
	now := time.Now()
	_, err = m.db.ExecContext(ctx, fmt.Sprintf(`BEGIN;
		DELETE FROM session_log; DELETE FROM agent_log; DELETE FROM agent_names; DELETE FROM addresses;
		DELETE FROM round_log; DELETE FROM gap_log; DELETE FROM totals;
		UPDATE run_log SET started_ms = %[1]d, seen_ms = %[2]d;
		CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c LIMIT max(%[3]d, 20000)) SELECT i FROM c;
		INSERT INTO round_log (started_ms, ended_ms, browsed, result, discovered, connected, answered)
			SELECT %[1]d + 600000 * i, %[1]d + 600000 * i + 40000, 0, 'finished', 1, 1, 1 FROM n WHERE %[1]d + 600000 * i < %[2]d;
		INSERT INTO gap_log SELECT t, 'stalled', '', t + 30000 FROM (SELECT %[1]d + 86400000 * i + 43200000 AS t FROM n) WHERE t < %[2]d;
		INSERT INTO agent_names SELECT i, 'servent/' || i FROM n WHERE i < 50;
		INSERT INTO addresses (id, addr) SELECT i + 1, printf('127.%%d.%%d.%%d:%[4]d', 200 + i / 62500, i / 250 %% 250, 1 + i %% 250) FROM n WHERE i < %[3]d;
		INSERT INTO agent_log SELECT id, %[1]d, id %% 50 FROM addresses;
		INSERT INTO session_log (node, start_ms, start_after_ms, end_ms, end_after_ms, ended_by, live_since)
			SELECT id, s, s - 600000, iif(e < %[2]d, e, 0), iif(e < %[2]d, e - 70000, 0), iif(e < %[2]d, 'left', ''), 0
			FROM (SELECT id, s, s + 600000 + s %% 10007 * 1000 AS e
				FROM (SELECT id, %[1]d + %[5]d * p.i + id * 2654435761 %% %[5]d AS s FROM addresses CROSS JOIN (SELECT i FROM n LIMIT %[6]d) p));
		COMMIT`,
		now.Add(-historyLength).UnixMilli(), now.UnixMilli(), addresses, bootstrap.Port(), historyLength.Milliseconds()/historyPeriods, historyPeriods))
	if err != nil {
		return 0, err
	}
	err = m.db.QueryRowContext(ctx, `SELECT count(*) FROM session_log`).Scan(&sessions)
	return sessions, err
}
