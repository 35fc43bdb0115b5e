package store

import "github.com/netcrawl/netcrawl/internal/sqlitefile"

// Rows refer to domains by name, so that a query needs no join. The comments
// are kept in the file, where sqlite3's .schema shows them.
const version1 = `
CREATE TABLE domains (
	id      INTEGER PRIMARY KEY,      -- in order of finding
	name    TEXT NOT NULL UNIQUE,     -- the registered domain, in ASCII form
	start   TEXT NOT NULL,            -- a JSON array of the URLs to enter at
	found   TEXT NOT NULL,            -- times are UTC, as 2030-01-31T12:00:00.000Z
	scanned TEXT,                     -- the latest scan, which the next three describe
	status  TEXT NOT NULL DEFAULT 'queued',
	detail  TEXT NOT NULL DEFAULT '',
	pages   INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE links (
	source     TEXT NOT NULL REFERENCES domains (name),
	target     TEXT NOT NULL REFERENCES domains (name),
	count      INTEGER NOT NULL,      -- 0 if it was gone when source was last read
	first_seen TEXT NOT NULL,
	last_seen  TEXT NOT NULL,
	PRIMARY KEY (source, target)
) WITHOUT ROWID;
CREATE TABLE scans (
	id     INTEGER PRIMARY KEY,       -- in order of ending
	domain TEXT NOT NULL REFERENCES domains (name),
	time   TEXT NOT NULL,
	status TEXT NOT NULL,
	pages  INTEGER NOT NULL,
	new    INTEGER NOT NULL,          -- the domains it linked to that were not known
	known  INTEGER NOT NULL,          -- and those that were
	stage  TEXT NOT NULL              -- of the map, after this scan
);
CREATE TABLE runs (
	id      INTEGER PRIMARY KEY,
	started TEXT NOT NULL,
	seconds REAL NOT NULL DEFAULT 0,
	ended   TEXT NOT NULL DEFAULT 'unfinished'
);
CREATE TABLE policy (
	rule      TEXT NOT NULL,          -- home (from a start URL), allow or deny
	addresses TEXT NOT NULL,          -- a CIDR, loopback, private or public
	PRIMARY KEY (rule, addresses)
) WITHOUT ROWID;`

// version2 has the same tables. In version 1, a local home may be where a stranger's name led.
const version2 = `UPDATE OR REPLACE policy SET rule = 'inferred' WHERE rule = 'home' AND addresses != 'public';`

func format() sqlitefile.Format {
	const id = 'n'<<24 | 'c'<<16 | 'w'<<8 | 'm'
	return sqlitefile.Format{Name: "web map", ID: id, Steps: []string{version1, version2}}
}
