-- Times in _ms are milliseconds since 1970, and 0 means none. Query the views at the end.

CREATE TABLE run_log (
    id         INTEGER PRIMARY KEY,
    started_ms INTEGER NOT NULL,
    seen_ms    INTEGER NOT NULL,      -- its last moment so far: the file is complete up to it
    version    TEXT NOT NULL,
    settings   TEXT NOT NULL          -- a JSON object
);

-- Every node that ever answered, in that order.
CREATE TABLE addresses (
    id   INTEGER PRIMARY KEY,
    addr TEXT NOT NULL UNIQUE
);

-- A session truly began after start_after_ms, and ended after end_after_ms.
CREATE TABLE session_log (
    node           INTEGER NOT NULL REFERENCES addresses,
    start_ms       INTEGER NOT NULL,
    start_after_ms INTEGER NOT NULL,
    end_ms         INTEGER NOT NULL,
    end_after_ms   INTEGER NOT NULL,
    ended_by       TEXT NOT NULL,     -- '', 'left', 'restarted' or 'excluded'
    live_since     INTEGER NOT NULL,  -- seconds since 1970, by the servent's clock; or 0
    PRIMARY KEY (node, start_ms)
) WITHOUT ROWID;

CREATE TABLE agent_names (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

-- A node's first agent, and each change of it.
CREATE TABLE agent_log (
    node     INTEGER NOT NULL REFERENCES addresses,
    since_ms INTEGER NOT NULL,
    agent    INTEGER NOT NULL REFERENCES agent_names,
    PRIMARY KEY (node, since_ms)
) WITHOUT ROWID;

CREATE TABLE gap_log (
    start_ms INTEGER NOT NULL,
    cause    TEXT NOT NULL,           -- 'network', 'stalled' or 'stopped'
    zone     TEXT NOT NULL,           -- such as 'public IPv4'; '' for all
    end_ms   INTEGER NOT NULL,
    PRIMARY KEY (start_ms, cause, zone)
) WITHOUT ROWID;

-- A round's row is stored before its first packet, so that a later run can keep to the limits.
CREATE TABLE round_log (
    id         INTEGER PRIMARY KEY,
    started_ms INTEGER NOT NULL,
    ended_ms   INTEGER NOT NULL DEFAULT 0,
    browsed    INTEGER NOT NULL,      -- 1 if it listed files
    result     TEXT NOT NULL,
    discovered INTEGER NOT NULL DEFAULT 0,
    connected  INTEGER NOT NULL DEFAULT 0,
    answered   INTEGER NOT NULL DEFAULT 0,
    files      INTEGER NOT NULL DEFAULT 0
);

-- The next four hold only the kept rounds, and the one under way. Each round numbers its nodes afresh.
CREATE TABLE crawl_addresses (
    round INTEGER NOT NULL REFERENCES round_log,
    id    INTEGER NOT NULL,
    addr  TEXT NOT NULL,
    PRIMARY KEY (round, id)
) WITHOUT ROWID;

CREATE TABLE crawl_visits (
    round   INTEGER NOT NULL REFERENCES round_log,
    id      INTEGER NOT NULL,
    status  TEXT NOT NULL,
    reason  TEXT NOT NULL,
    role    TEXT NOT NULL,
    peers   TEXT NOT NULL,            -- JSON arrays of IDs
    leaves  TEXT NOT NULL,
    headers TEXT NOT NULL,            -- a JSON object, or ''
    PRIMARY KEY (round, id)
) WITHOUT ROWID;

CREATE TABLE crawl_shares (
    round  INTEGER NOT NULL REFERENCES round_log,
    addr   TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    count  INTEGER NOT NULL,
    bytes  INTEGER NOT NULL
);

CREATE TABLE crawl_files (
    round INTEGER NOT NULL REFERENCES round_log,
    addr  TEXT NOT NULL,
    name  TEXT NOT NULL,
    size  INTEGER NOT NULL,
    sha1  TEXT NOT NULL               -- base 32, or ''
);

CREATE INDEX crawl_shares_by_round ON crawl_shares (round);
CREATE INDEX crawl_files_by_round ON crawl_files (round);

-- The round whose links are kept, and the one whose files are: the latest that is whole, or else the latest.
CREATE VIEW kept_rounds AS
SELECT (SELECT id FROM round_log WHERE result <> 'unfinished'
        ORDER BY result IN ('finished', 'max_nodes') AND answered > 0 DESC, id DESC LIMIT 1) AS links,
       (SELECT id FROM round_log WHERE result <> 'unfinished' AND browsed
        ORDER BY result IN ('finished', 'max_nodes') AND answered > 0 DESC, id DESC LIMIT 1) AS files;

CREATE VIEW sessions AS
SELECT addr,
       strftime('%Y-%m-%dT%H:%M:%fZ', start_ms / 1e3, 'unixepoch') AS start,
       strftime('%Y-%m-%dT%H:%M:%fZ', nullif(end_ms, 0) / 1e3, 'unixepoch') AS "end",
       (nullif(end_ms, 0) - start_ms) / 1e3 AS seconds,
       nullif(ended_by, '') AS ended_by,
       strftime('%Y-%m-%dT%H:%M:%fZ', nullif(start_after_ms, 0) / 1e3, 'unixepoch') AS start_after,
       strftime('%Y-%m-%dT%H:%M:%fZ', nullif(end_after_ms, 0) / 1e3, 'unixepoch') AS end_after,
       strftime('%Y-%m-%dT%H:%M:%SZ', nullif(live_since, 0), 'unixepoch') AS live_since
FROM session_log JOIN addresses ON id = node;

CREATE VIEW agents AS
SELECT addr, name AS agent, strftime('%Y-%m-%dT%H:%M:%fZ', since_ms / 1e3, 'unixepoch') AS since
FROM agent_log JOIN addresses a ON a.id = node JOIN agent_names n ON n.id = agent;

CREATE VIEW nodes AS
SELECT addr,
       (SELECT name FROM agent_log JOIN agent_names n ON n.id = agent WHERE node = a.id ORDER BY since_ms DESC LIMIT 1) AS agent,
       strftime('%Y-%m-%dT%H:%M:%fZ', min(start_ms) / 1e3, 'unixepoch') AS first_seen,
       min(end_ms) = 0 AS up,
       count(*) AS sessions
FROM addresses a JOIN session_log ON node = a.id GROUP BY a.id;

CREATE VIEW gaps AS
SELECT strftime('%Y-%m-%dT%H:%M:%fZ', start_ms / 1e3, 'unixepoch') AS start,
       (nullif(end_ms, 0) - start_ms) / 1e3 AS seconds, cause, nullif(zone, '') AS zone
FROM gap_log;

CREATE VIEW rounds AS
SELECT strftime('%Y-%m-%dT%H:%M:%fZ', started_ms / 1e3, 'unixepoch') AS started,
       (nullif(ended_ms, 0) - started_ms) / 1e3 AS seconds, result, discovered, answered, iif(browsed, files, NULL) AS files
FROM round_log;

CREATE VIEW runs AS
SELECT strftime('%Y-%m-%dT%H:%M:%fZ', started_ms / 1e3, 'unixepoch') AS started,
       (seen_ms - started_ms) / 1e3 AS seconds, version, settings
FROM run_log;

CREATE VIEW visits AS
SELECT addr, status, nullif(reason, '') AS reason, nullif(role, '') AS role, nullif(headers, '') AS headers
FROM crawl_visits JOIN crawl_addresses USING (round, id) WHERE round = (SELECT links FROM kept_rounds);

CREATE VIEW links AS
SELECT a.addr AS source, b.addr AS target, kind
FROM (SELECT round, v.id, value, 'peer' AS kind FROM crawl_visits v, json_each(peers)
      UNION ALL
      SELECT round, v.id, value, 'leaf' FROM crawl_visits v, json_each(leaves)) l
JOIN crawl_addresses a ON a.round = l.round AND a.id = l.id
JOIN crawl_addresses b ON b.round = l.round AND b.id = l.value
WHERE l.round = (SELECT links FROM kept_rounds);

CREATE VIEW shares AS
SELECT addr, status, nullif(reason, '') AS reason, count, bytes FROM crawl_shares WHERE round = (SELECT files FROM kept_rounds);

CREATE VIEW files AS
SELECT addr, name, size, nullif(sha1, '') AS sha1 FROM crawl_files WHERE round = (SELECT files FROM kept_rounds);
