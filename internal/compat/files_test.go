package compat

import (
	"bytes"
	"os"
	"syscall"
	"testing"
)

// wantSameReport runs a report command with both binaries. The release gets a
// copy of the folder, so that neither meets a file that the other has opened.
func (l *lab) wantSameReport(args ...string) {
	l.Helper()
	copied := newLab(l.T)
	l.check(os.CopyFS(copied.dir, os.DirFS(l.dir)))
	want := copied.start(l.release, args...).report()
	if summary, ok := want["summary"].(document); ok && summary["timeline"] != nil {
		// A monitor's steps now reach the end of its time, and a note names the sessions' floor.
		delete(summary, "timeline")
		delete(summary, "agents")
		delete(summary, "notes")
	}
	l.wantAll("report", l.start(l.current, args...).report(), want)
}

// wantCrawlOpensAndResumes checks crawl.db, which the release wrote.
func (l *lab) wantCrawlOpensAndResumes() {
	l.Helper()
	l.wantSameReport("report", "--format", "json", "crawl.db")
	l.wantNetwork(l.start(l.current, "crawl", "--db", "crawl.db", "--resume", "--rate", "0", "--sockets", "100", "--format", "json"))
}

// hasStoredAVisit reports whether a running crawl has committed a result to crawl.db.
func (l *lab) hasStoredAVisit() bool {
	report, _ := l.command(l.release, "report", "--no-topology", "--format", "json", "crawl.db").Output()
	return bytes.Contains(report, []byte(`"status":"crawled"`))
}

func TestMinimalCrawlOpensAndResumes(t *testing.T) {
	eachRelease(t, func(l *lab) {
		l.check(l.start(l.release, "crawl", "--db", "crawl.db", l.serveNetwork()).wait())
		l.wantCrawlOpensAndResumes()
	})
}

func TestFullCrawlOpensAndResumes(t *testing.T) {
	eachRelease(t, func(l *lab) {
		l.check(l.start(l.release, "crawl", "--db", "crawl.db", "--keep-files", l.serveNetwork("--full")).wait())
		l.wantCrawlOpensAndResumes()
	})
}

func TestUnfinishedCrawlOpensAndResumes(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"stopped": syscall.SIGINT, "killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			eachRelease(t, func(l *lab) {
				crawl := l.start(l.release, "crawl", "--db", "crawl.db", "--verbose", "--rate", "10", "--sockets", "1", l.serveNetwork())
				for !l.hasStoredAVisit() {
					crawl.await("visited")
				}
				l.check(crawl.Process.Signal(signal))
				if crawl.wait() == nil {
					l.Fatal("the crawl finished before the signal")
				}
				l.wantCrawlOpensAndResumes()
			})
		})
	}
}

func TestWebMapOpensAndResumes(t *testing.T) {
	eachRelease(t, func(l *lab) {
		web := l.serveWeb()
		l.check(l.startMap(l.release, "map", "--max-domains", "20", web.Start()).wait())
		l.wantSameReport("web", "report", "--format", "json", "web.db")
		l.wantWeb(l.startMap(l.current, "map", "--max-domains", "0"), web)
		if n := web.Stats().Repeats; n > 0 {
			l.Errorf("%d pages were read again", n)
		}
	})
}

func TestMonitorFileOpensAndCarriesOn(t *testing.T) {
	l := newLab(t)
	monitor := []string{"monitor", "--db", "monitor.db", "--every", "1s", "--probe", "1s", "--time", "4s", "--keep-files", "--format", "json", l.serveNetwork()}
	before := l.start(l.release, monitor...).report()
	l.wantSameReport("report", "--format", "json", "monitor.db")

	after := l.start(l.current, monitor...).report()
	l.wantAll("started", after["summary"].(document)["started"], before["summary"].(document)["started"])
	for key, grows := range map[string]bool{"nodes": false, "rounds": true} {
		was, is := len(before[key].([]any)), len(after[key].([]any))
		if was == 0 || is < was || (is > was) != grows {
			t.Errorf("the file had %d %s, and now has %d", was, key, is)
		}
	}
}
