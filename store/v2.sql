-- Each time that a run could not reach the network, or did not run.
CREATE TABLE outages (
    run     INTEGER NOT NULL REFERENCES runs,
    start   TEXT NOT NULL,         -- RFC 3339
    seconds REAL NOT NULL,
    cause   TEXT NOT NULL,         -- 'network' or 'stalled'
    worker  TEXT NOT NULL          -- in a cluster, whose it was
);

-- The settings of a run with long lists, which its row in runs then leaves out.
CREATE TABLE long_settings (
    run   INTEGER PRIMARY KEY REFERENCES runs,
    whole TEXT NOT NULL            -- a JSON object, as in runs.settings
);

-- The error that a run ended with, or ''.
ALTER TABLE runs ADD COLUMN failure TEXT NOT NULL DEFAULT '';

-- What a node said of itself: a Unix time or 0, a text, and a JSON object or ''.
ALTER TABLE visits ADD COLUMN live_since INTEGER NOT NULL DEFAULT 0;
ALTER TABLE visits ADD COLUMN detail TEXT NOT NULL DEFAULT '';
ALTER TABLE visits ADD COLUMN headers TEXT NOT NULL DEFAULT '';

-- 'busy' or 'rejected', for a node that refused the handshake and is untried until it is browsed.
ALTER TABLE visits ADD COLUMN refusal TEXT NOT NULL DEFAULT '';

-- The two addresses of each dual-stack servent. Its share is at the one that was browsed.
CREATE TABLE twins (
    ipv6 INTEGER PRIMARY KEY REFERENCES addresses,
    ipv4 INTEGER NOT NULL REFERENCES addresses
);

DROP VIEW IF EXISTS nodes;
CREATE VIEW nodes AS
SELECT a.id, a.addr, nullif(v.agent, '') AS agent,
       coalesce(v.status, 'untried') AS status, nullif(coalesce(v.reason, a.untried), '') AS reason,
       nullif(v.code, 0) AS code, coalesce(nullif(v.role, ''), nullif(a.listed_as, '')) AS role,
       nullif(v.transport, '') AS transport, nullif(v.worker, '') AS worker,
       a.found_ms, v.started_ms, v.took_us,
       s.status AS files_status, s.count AS files_count, s.bytes AS files_bytes, s.pong_count,
       strftime('%Y-%m-%dT%H:%M:%SZ', nullif(v.live_since, 0), 'unixepoch') AS live_since,
       nullif(v.detail, '') AS detail, nullif(v.headers, '') AS headers,
       (SELECT addr FROM twins JOIN addresses ON id = ipv4 WHERE ipv6 = a.id) AS same_as
FROM addresses a LEFT JOIN visits v USING (id) LEFT JOIN shares s USING (id);
