-- Times are whole milliseconds of crawling, added up over the runs.

CREATE TABLE runs (
    id           INTEGER PRIMARY KEY,
    started      TEXT NOT NULL,    -- RFC 3339
    settings     TEXT NOT NULL,    -- a JSON object
    seconds      REAL NOT NULL DEFAULT 0,
    ended        TEXT NOT NULL DEFAULT 'unfinished',
    held_by      TEXT NOT NULL DEFAULT '',
    peak_sockets INTEGER NOT NULL DEFAULT 0,
    socket_use   REAL NOT NULL DEFAULT 0,
    notes        TEXT NOT NULL DEFAULT '[]'
);

-- Every node that was heard of. IDs run from 0 in order of discovery.
CREATE TABLE addresses (
    id        INTEGER PRIMARY KEY,
    addr      TEXT NOT NULL,
    listed_as TEXT NOT NULL,       -- the role that others gave it
    untried   TEXT NOT NULL,       -- the reason, while it has no visit
    found_ms  INTEGER NOT NULL
);

CREATE TABLE visits (
    id         INTEGER PRIMARY KEY REFERENCES addresses,
    status     TEXT NOT NULL,
    reason     TEXT NOT NULL,
    code       INTEGER NOT NULL,
    agent      TEXT NOT NULL,
    role       TEXT NOT NULL,
    transport  TEXT NOT NULL,
    worker     TEXT NOT NULL,
    started_ms INTEGER NOT NULL,
    took_us    INTEGER NOT NULL,
    peers      TEXT NOT NULL,      -- JSON arrays of IDs: a row for each link
    leaves     TEXT NOT NULL       -- would cost more than the visit itself
);

CREATE TABLE shares (
    id         INTEGER PRIMARY KEY REFERENCES addresses,
    status     TEXT NOT NULL,
    reason     TEXT NOT NULL,
    code       INTEGER NOT NULL,
    count      INTEGER,            -- NULL if unknown
    bytes      INTEGER,
    pong_count INTEGER
);

-- Filled only with --keep-files. It holds partial lists too, which the report's
-- statistics leave out: a whole list is one whose shares.status is 'listed'.
CREATE TABLE files (
    node INTEGER NOT NULL REFERENCES addresses,
    name TEXT NOT NULL,
    size INTEGER NOT NULL,
    sha1 TEXT                      -- base 32
);

-- One row: the running totals behind the file statistics.
CREATE TABLE file_tally (
    id    INTEGER PRIMARY KEY CHECK (id = 1),
    tally TEXT NOT NULL
);

CREATE VIEW nodes AS
SELECT a.id, a.addr, nullif(v.agent, '') AS agent,
       coalesce(v.status, 'untried') AS status, nullif(coalesce(v.reason, a.untried), '') AS reason,
       nullif(v.code, 0) AS code, coalesce(nullif(v.role, ''), nullif(a.listed_as, '')) AS role,
       nullif(v.transport, '') AS transport, nullif(v.worker, '') AS worker,
       a.found_ms, v.started_ms, v.took_us,
       s.status AS files_status, s.count AS files_count, s.bytes AS files_bytes, s.pong_count
FROM addresses a LEFT JOIN visits v USING (id) LEFT JOIN shares s USING (id);

-- One row each time that source listed target, so most links are here twice.
CREATE VIEW links AS
SELECT v.id AS source, p.value AS target, 'peer' AS kind FROM visits v, json_each(v.peers) p
UNION ALL
SELECT v.id, l.value, 'leaf' FROM visits v, json_each(v.leaves) l;

CREATE VIEW extensions AS
SELECT e.value ->> 'extension' AS extension, e.value ->> 'count' AS count
FROM file_tally, json_each(tally, '$.extensions') e;
