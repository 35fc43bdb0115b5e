package store

import (
	"context"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/netcrawl/netcrawl/crawl"
	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/gnutella"
	"github.com/netcrawl/netcrawl/node"
	"github.com/netcrawl/netcrawl/report"
)

func TestHalfFinishedVisitsOfVersion2CarryOnWithoutAHandshake(t *testing.T) {
	protocol := gnutella.New("test/1", engine.Settings{Full: true})
	for refusal, outcome := range map[string]node.Outcome{"": node.Crawled, "busy": node.Busy, "rejected": node.Rejected} {
		for share, route := range map[string]node.Route{
			`'failed', 'interrupted', 0, NULL, NULL`: node.NewTCP,
			`'partial', 'interrupted', 200, 0, 0`:    node.NewTCP,
			`'refused', 'disabled', 403, NULL, NULL`: node.Datagram,
		} {
			path := copyOf(t, "v2.db", `UPDATE visits SET status = 'untried', reason = 'interrupted', refusal = '`+refusal+`' WHERE id = 0;
				REPLACE INTO shares VALUES (0, `+share+`, NULL)`)
			_, unfinished, err := reopen(t, path).Load(report.Options{Full: true})
			if err != nil || len(unfinished) != 1 {
				t.Fatalf("%q, %s: %d to carry on: %v", refusal, share, len(unfinished), err)
			}
			known := unfinished[0]
			visit := protocol.Visit(known.Addr, known.Checkpoint)
			next, _ := visit.Next(time.Minute)
			if next.Route != route || strings.HasPrefix(string(next.Request), "GNUTELLA") {
				t.Errorf("%q is taken up with %q", known.Checkpoint, next.Request)
			}
			whole := known.Continued(visit.Result())
			if whole.Outcome != outcome || whole.Agent == "" || len(whole.Peers) == 0 || whole.Addr == (netip.AddrPort{}) {
				t.Errorf("%q gives %+v", known.Checkpoint, whole)
			}
			if route == node.Datagram && (whole.Share.Outcome != node.BrowseDisabled || whole.Share.Code != 403) {
				t.Errorf("%q gives the share %+v", known.Checkpoint, whole.Share)
			}
		}
	}
}

func TestACrawlOfVersion2IsResumed(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	// The policy is empty, so that nothing is dialled.
	config := crawl.Config{Store: reopen(t, copyOf(t, "v2.db", "")), Policy: frontier.NewPolicy(), Report: report.Options{Full: true}}
	if _, err := crawl.Run(ctx, config); err != nil {
		t.Error(err)
	}
}

func TestVersion3OpensWhole(t *testing.T) {
	const halfFinished = suspendFirstNode + `REPLACE INTO shares VALUES (0, 'refused', 'disabled', 403, NULL, NULL, NULL)`
	migrated := copyOf(t, "v2.db", halfFinished)
	s := reopen(t, migrated)
	if os.Getenv("WRITE_FIXTURE") != "" {
		_ = os.Remove("testdata/v3.db")
		if _, err := s.file.Exec(`VACUUM INTO 'testdata/v3.db'`); err != nil {
			t.Fatal(err)
		}
	}
	path := copyOf(t, "v3.db", "")
	if got := reportOf(t, path); got != reportOf(t, migrated) {
		t.Errorf("got %s", got)
	}
	_, unfinished, err := reopen(t, path).Load(report.Options{Full: true})
	if err != nil || len(unfinished) != 1 || unfinished[0].Checkpoint != "ping,protocol_error,busy,refused,disabled,403" {
		t.Errorf("to carry on: %+v, %v", unfinished, err)
	}
}

func TestANeighboursAgentShowsOnlyWhereANodeGaveNone(t *testing.T) {
	path := copyOf(t, "v3.db", `UPDATE addresses SET listed_agent = 'Heard/1' WHERE id IN (1, 2);
		UPDATE visits SET agent = iif(id = 1, '', 'Own/1') WHERE id IN (1, 2)`)
	if got := reportOf(t, path); strings.Count(got, `"agent":"Heard/1","agent_from":"neighbour"`) != 1 || strings.Count(got, "Heard/1") != 1 {
		t.Errorf("got %s", got)
	}
	var rows string
	const query = `SELECT group_concat(agent || ' ' || ifnull(agent_from, 'itself') ORDER BY id) FROM nodes WHERE id IN (1, 2)`
	if err := reopen(t, path).file.QueryRow(query).Scan(&rows); err != nil || rows != "Heard/1 neighbour,Own/1 itself" {
		t.Errorf("the view has %q: %v", rows, err)
	}
}
