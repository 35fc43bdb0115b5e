package monitor

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/netcrawl/netcrawl/monitor/trends"
	"github.com/netcrawl/netcrawl/report"
)

// A document is kept for its life, or for thrift times what it took to make.
const (
	privateLife = time.Second
	publicLife  = 10 * time.Second
	thrift      = 20
)

// document is the report in one format. It is made whole before it is sent, so that no client holds the file open.
type document struct {
	path   string
	meter  *Meter
	format report.Format // HTML or JSON
	public bool

	mu     sync.Mutex
	latest edition
}

// edition is a document at one time.
type edition struct {
	body    []byte
	tag     string
	err     error
	trouble string // the monitor's, when it was made
	expires time.Time
}

func (d *document) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e := d.current()
	switch {
	case e.err != nil && d.public: // the error may name a file or an address
		http.Error(w, "the report is not ready; try again soon", http.StatusServiceUnavailable)
		return
	case e.err != nil:
		http.Error(w, e.err.Error(), http.StatusServiceUnavailable)
		return
	case d.public:
		w.Header().Set("Cache-Control", fmt.Sprintf("public, max-age=%.0f", publicLife.Seconds()))
	default:
		w.Header().Set("Cache-Control", "private, no-cache")
	}
	w.Header().Set("Content-Type", contentType(d.format))
	w.Header().Set("ETag", e.tag)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(e.body))
}

// current makes a new edition if the last is old, or is wrong about whether the monitor is watching.
func (d *document) current() edition {
	d.mu.Lock()
	defer d.mu.Unlock()
	start, trouble := time.Now(), d.meter.Read().Trouble()
	if start.Before(d.latest.expires) && trouble == d.latest.trouble {
		return d.latest
	}
	var body bytes.Buffer
	err := trends.Write(&body, d.path, trends.Options{Format: d.format, Summary: d.public, Quick: true, Live: &trends.Live{Trouble: trouble}})
	life := privateLife
	if d.public {
		life = publicLife
	}
	d.latest = edition{
		body: body.Bytes(), err: err, trouble: trouble, expires: time.Now().Add(max(life, thrift*time.Since(start))),
		tag: fmt.Sprintf(`W/"%.12x"`, sha256.Sum256(body.Bytes())), // weak, since it may be sent compressed
	}
	return d.latest
}

func contentType(format report.Format) string {
	if format == report.HTML {
		return "text/html; charset=utf-8"
	}
	return "application/json"
}
