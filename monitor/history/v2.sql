-- The crawls that the file holds. One that is 'kept' is a snapshot. A 'latest' one stays only while it is the
-- latest crawl, or the latest that listed files. A 'partial' one is being stored or dropped, and is never read.
CREATE TABLE snapshot_log (
    round      INTEGER PRIMARY KEY,   -- its ID in round_log
    started_ms INTEGER NOT NULL,
    browsed    INTEGER NOT NULL,
    state      TEXT NOT NULL,
    layout     TEXT,                  -- JSON: its version of a crawl's format, and each table's key and other columns
    figures    TEXT                   -- JSON: what the report shows of it
);

-- Each table T of a crawl's file is here as snapshot_T, with the crawl's round, and with T's rowid or "id" as "row".
-- A table or a column is added when a crawl first has it. These are the ones that the views and format 1 need.
CREATE TABLE snapshot_runs (round, "row", started, settings, seconds, ended, held_by, peak_sockets, socket_use, notes, PRIMARY KEY (round, "row")) WITHOUT ROWID;
CREATE TABLE snapshot_addresses (round, "row", addr, listed_as, untried, found_ms, PRIMARY KEY (round, "row")) WITHOUT ROWID;
CREATE TABLE snapshot_visits (round, "row", status, reason, agent, role, transport, started_ms, peers, leaves, headers, PRIMARY KEY (round, "row")) WITHOUT ROWID;
CREATE TABLE snapshot_shares (round, "row", status, reason, count, bytes, PRIMARY KEY (round, "row")) WITHOUT ROWID;
CREATE TABLE snapshot_files (round, "row", node, name, size, sha1, PRIMARY KEY (round, "row")) WITHOUT ROWID;
CREATE TABLE snapshot_file_tally (round, "row", tally, PRIMARY KEY (round, "row")) WITHOUT ROWID;

-- Format 1 kept the links of one crawl, which becomes a snapshot. It kept too little for the statistics of files,
-- perhaps of an earlier crawl, so those are only for the views.
INSERT INTO snapshot_log
SELECT id, started_ms, id IS files, iif(id = links, 'kept', 'latest'), iif(id = links, '{"version": 1, "tables": {
    "runs": ["id", "started", "settings", "seconds", "ended", "held_by", "peak_sockets", "socket_use", "notes"],
    "addresses": ["id", "addr", "listed_as", "untried", "found_ms"],
    "visits": ["id", "status", "reason", "agent", "role", "transport", "started_ms", "peers", "leaves", "headers"],
    "file_tally": ["id", "tally"]}}', NULL), NULL
FROM (SELECT id, started_ms FROM round_log), kept_rounds WHERE id IN (links, files);

INSERT INTO snapshot_runs
SELECT r.id, 1, strftime('%Y-%m-%dT%H:%M:%SZ', r.started_ms / 1000, 'unixepoch'),
       (SELECT json_set(json_remove(settings, '$.deny', '$.bootstrap', '$.full', '$.keep_files'), '$.version', version)
        FROM run_log WHERE started_ms <= r.started_ms ORDER BY id DESC LIMIT 1),
       (ended_ms - r.started_ms) / 1e3, iif(result IN ('finished', 'max_nodes'), 'finished', 'interrupted'),
       iif(result = 'max_nodes', result, ''), 0, 0,
       '["This crawl was kept in format 1, which has no timings, codes, transports, limits or statistics of files."]'
FROM round_log r WHERE id = (SELECT links FROM kept_rounds);

INSERT INTO snapshot_addresses
WITH v AS (SELECT peers, leaves FROM crawl_visits WHERE round = (SELECT links FROM kept_rounds))
SELECT round, id, addr,
       CASE WHEN id IN (SELECT value FROM v, json_each(leaves)) THEN 'leaf'
            WHEN id IN (SELECT value FROM v, json_each(peers)) THEN 'ultrapeer' ELSE '' END, 'queued', 0
FROM crawl_addresses WHERE round = (SELECT links FROM kept_rounds);

INSERT INTO snapshot_visits
SELECT round, v.id, status, reason,
       iif(answered, ifnull((SELECT name FROM addresses a JOIN agent_log ON node = a.id JOIN agent_names n ON n.id = agent
           WHERE a.addr = c.addr AND since_ms <= (SELECT ended_ms FROM round_log WHERE id = round) ORDER BY since_ms DESC LIMIT 1), ''), ''),
       role, iif(answered, 'tcp', ''), 0, peers, leaves, headers
FROM (SELECT *, status = 'crawled' OR reason IN ('busy', 'rate_limited', 'rejected') AS answered FROM crawl_visits) v
JOIN crawl_addresses c USING (round, id) WHERE round = (SELECT links FROM kept_rounds);

INSERT INTO snapshot_addresses
SELECT round, row_number() OVER () - 1, addr, '', 'queued', 0
FROM (SELECT DISTINCT round, addr FROM crawl_shares WHERE round = (SELECT files FROM kept_rounds WHERE files <> links));

REPLACE INTO snapshot_shares
SELECT round, "row", status, reason, iif(status IN ('listed', 'partial'), count, NULL), iif(status IN ('listed', 'partial'), bytes, NULL)
FROM crawl_shares s JOIN (SELECT round, "row", addr FROM snapshot_addresses LIMIT -1) USING (round, addr)
WHERE round = (SELECT files FROM kept_rounds) ORDER BY s.rowid;

-- The rest changes what format 1 had.

INSERT INTO snapshot_files
SELECT round, f.rowid, "row", name, size, nullif(sha1, '')
FROM crawl_files f JOIN (SELECT round, "row", addr FROM snapshot_addresses LIMIT -1) USING (round, addr)
WHERE round = (SELECT files FROM kept_rounds);

DROP VIEW visits;
DROP VIEW links;
DROP VIEW shares;
DROP VIEW files;
DROP VIEW kept_rounds;
DROP TABLE crawl_addresses;
DROP TABLE crawl_visits;
DROP TABLE crawl_shares;
DROP TABLE crawl_files;

-- What became of links between a snapshot and the one before, in bands of age. It is dropped along with the crawl's tables.
CREATE TABLE snapshot_link_fates (round, "row", watched, ended, seconds, oldest, PRIMARY KEY (round, "row")) WITHOUT ROWID;

-- One row: what the latest snapshot hands on to the next, such as each link's age. It is in Go's gob encoding.
CREATE TABLE overlay_memory (
    id     INTEGER PRIMARY KEY CHECK (id = 1),
    memory BLOB NOT NULL
);

-- The latest crawl, and the latest that listed files.
CREATE VIEW kept_rounds AS
SELECT (SELECT max(round) FROM snapshot_log WHERE state <> 'partial') AS links,
       (SELECT max(round) FROM snapshot_log WHERE state <> 'partial' AND browsed) AS files;

CREATE VIEW snapshots AS
SELECT round, strftime('%Y-%m-%dT%H:%M:%fZ', started_ms / 1e3, 'unixepoch') AS started, figures FROM snapshot_log WHERE state = 'kept';

CREATE VIEW visits AS
SELECT addr, status, nullif(reason, '') AS reason, nullif(role, '') AS role, nullif(headers, '') AS headers
FROM snapshot_visits JOIN snapshot_addresses USING (round, "row") WHERE round = (SELECT links FROM kept_rounds);

CREATE VIEW links AS
WITH v AS NOT MATERIALIZED (SELECT round, addr, peers, leaves FROM snapshot_visits JOIN snapshot_addresses USING (round, "row")
                            WHERE round = (SELECT links FROM kept_rounds))
SELECT v.addr AS source, b.addr AS target, 'peer' AS kind
FROM v, json_each(peers) CROSS JOIN snapshot_addresses b ON b.round = v.round AND b."row" = value
UNION ALL
SELECT v.addr, b.addr, 'leaf' FROM v, json_each(leaves) CROSS JOIN snapshot_addresses b ON b.round = v.round AND b."row" = value;

CREATE VIEW shares AS
SELECT addr, status, nullif(reason, '') AS reason, count, iif(bytes < 0, 9223372036854775807, bytes) AS bytes
FROM snapshot_shares JOIN snapshot_addresses USING (round, "row") WHERE round = (SELECT files FROM kept_rounds);

CREATE VIEW files AS
SELECT addr, name, size, sha1
FROM snapshot_files f CROSS JOIN snapshot_addresses a ON a.round = f.round AND a."row" = node WHERE f.round = (SELECT files FROM kept_rounds);

CREATE INDEX sessions_by_end ON session_log (end_ms);

-- One row, or none: the report's running totals, in Go's gob encoding. They hold nothing of the nodes
-- after last_node. They follow from the other tables, so after editing those, delete the row.
CREATE TABLE totals (
    id        INTEGER PRIMARY KEY CHECK (id = 1),
    last_node INTEGER NOT NULL,
    figures   BLOB NOT NULL
);

-- The totals also lack a node's sessions from this start on. No date could mark that for all
-- nodes, since an end may be dated long before it is learnt.
CREATE TABLE untallied (
    node    INTEGER PRIMARY KEY,
    from_ms INTEGER NOT NULL
);

CREATE TRIGGER note_untallied AFTER INSERT ON session_log WHEN NOT EXISTS (SELECT 1 FROM untallied WHERE node = new.node)
BEGIN
    INSERT INTO untallied VALUES (new.node, new.start_ms);
END;

-- The role that a node last gave: 0 for none, 1 for a leaf and 2 for an ultrapeer.
ALTER TABLE addresses ADD COLUMN role INTEGER NOT NULL DEFAULT 0;

-- A round's servents: those that answered, and those that are present, since they answered or were listed as a neighbour.
-- Each is a JSON array of three counts, by role. A round of format 1 has zeros.
ALTER TABLE round_log ADD COLUMN answering TEXT NOT NULL DEFAULT '[0,0,0]';
ALTER TABLE round_log ADD COLUMN present TEXT NOT NULL DEFAULT '[0,0,0]';
-- An estimate of the leaves that were up, but that no list named.
ALTER TABLE round_log ADD COLUMN unlisted INTEGER NOT NULL DEFAULT 0;

DROP VIEW nodes;
CREATE VIEW nodes AS
SELECT addr,
       (SELECT name FROM agent_log JOIN agent_names n ON n.id = agent WHERE node = a.id ORDER BY since_ms DESC LIMIT 1) AS agent,
       strftime('%Y-%m-%dT%H:%M:%fZ', min(start_ms) / 1e3, 'unixepoch') AS first_seen,
       min(end_ms) = 0 AS up,
       count(*) AS sessions,
       CASE role WHEN 1 THEN 'leaf' WHEN 2 THEN 'ultrapeer' END AS role
FROM addresses a JOIN session_log ON node = a.id GROUP BY a.id;

DROP VIEW rounds;
CREATE VIEW rounds AS
SELECT strftime('%Y-%m-%dT%H:%M:%fZ', started_ms / 1e3, 'unixepoch') AS started,
       (nullif(ended_ms, 0) - started_ms) / 1e3 AS seconds, result, discovered, answered, iif(browsed, files, NULL) AS files,
       (SELECT nullif(sum(value), 0) FROM json_each(present)) AS present, nullif(unlisted, 0) AS unlisted
FROM round_log;
