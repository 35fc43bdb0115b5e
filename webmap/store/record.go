// Package store keeps a map of the web's domains in a SQLite file. It does
// not know what is read next, or how a map is shown.
package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"

	"github.com/netcrawl/netcrawl/webmap"
)

// The statuses that no worker reports.
const (
	Queued    webmap.Status = "queued"    // linked to, and not yet read
	Abandoned webmap.Status = "abandoned" // each worker that took it was lost
)

// Stage is how far a map has come.
type Stage string

// The stages.
const (
	Growth     Stage = "growth"
	Saturation Stage = "saturation"
	Rescanning Stage = "rescanning"
)

// Ending is why a run ended.
type Ending string

// The endings.
const (
	Unfinished  Ending = "unfinished" // still at work, or killed
	Complete    Ending = "complete"
	DomainLimit Ending = "domain_limit"
	TimeLimit   Ending = "time_limit"
	Interrupted Ending = "interrupted"
	Failed      Ending = "failed"
)

// Domain is a known domain, as its latest scan left it.
type Domain struct {
	Name    string
	Start   []string
	Scanned time.Time // zero if it is Queued
	Status  webmap.Status
	Detail  string
	Pages   int
}

// CutShort reports whether that scan read the site only in part.
func (d *Domain) CutShort() bool {
	return webmap.Summary{Status: d.Status, Detail: d.Detail}.CutShort()
}

// Link is all the links from one domain to another.
type Link struct {
	From, To            uint32 // places in Map.Domains
	Count               uint32 // 0 if a rescan found it gone
	FirstSeen, LastSeen time.Time
}

// Scan is what one job added to a map.
type Scan struct {
	New, Known int // the domains that it linked to
	Stage      Stage
}

// stamp is a time in a column. Its text has a fixed width, so it sorts.
type stamp time.Time

const stampLayout = "2006-01-02T15:04:05.000Z"

func (s stamp) Value() (driver.Value, error) { return time.Time(s).UTC().Format(stampLayout), nil }

func (s *stamp) Scan(value any) error {
	if value == nil {
		return nil
	}
	t, err := time.Parse(time.RFC3339, fmt.Sprint(value))
	*s = stamp(t)
	return err
}

// list is a JSON array in a column.
type list []string

func (l list) Value() (driver.Value, error) {
	b, err := json.Marshal([]string(l))
	return string(b), err
}

func (l *list) Scan(value any) error { return json.Unmarshal(fmt.Append(nil, value), l) }
