-- Where an untried visit can be taken up, in its protocol's words; or ''.
ALTER TABLE visits ADD COLUMN checkpoint TEXT NOT NULL DEFAULT '';

-- Version 2 marked such a visit by its share, and kept its handshake's outcome in refusal.
-- One that has files lacks only its pong, and is done: taking it up would lose them.
UPDATE visits SET status = iif(refusal = '', 'crawled', 'protocol_error'), reason = refusal
WHERE status = 'untried' AND id IN (SELECT id FROM shares WHERE count > 0);

UPDATE visits SET checkpoint = iif(s.reason = 'interrupted', 'browse,', 'ping,')
    || iif(refusal = '', 'crawled,', 'protocol_error,' || refusal)
    || iif(s.reason = 'interrupted', '', ',' || s.status || ',' || s.reason || ',' || s.code)
FROM shares s WHERE s.id = visits.id AND visits.status = 'untried';

ALTER TABLE visits DROP COLUMN refusal;

-- What second tries showed of the run's failures: a JSON object.
ALTER TABLE runs ADD COLUMN audit TEXT NOT NULL DEFAULT '{}';

-- The address that an IPv6 node's pong gave as its own, or ''.
ALTER TABLE visits ADD COLUMN pong_addr TEXT NOT NULL DEFAULT '';

-- The agent that a neighbour first gave it; or ''.
ALTER TABLE addresses ADD COLUMN listed_agent TEXT NOT NULL DEFAULT '';

DROP VIEW nodes;
CREATE VIEW nodes AS
SELECT a.id, a.addr, coalesce(nullif(v.agent, ''), nullif(a.listed_agent, '')) AS agent,
       coalesce(v.status, 'untried') AS status, nullif(coalesce(v.reason, a.untried), '') AS reason,
       nullif(v.code, 0) AS code, coalesce(nullif(v.role, ''), nullif(a.listed_as, '')) AS role,
       nullif(v.transport, '') AS transport, nullif(v.worker, '') AS worker,
       a.found_ms, v.started_ms, v.took_us,
       s.status AS files_status, s.count AS files_count, s.bytes AS files_bytes, s.pong_count,
       strftime('%Y-%m-%dT%H:%M:%SZ', nullif(v.live_since, 0), 'unixepoch') AS live_since,
       nullif(v.detail, '') AS detail, nullif(v.headers, '') AS headers,
       (SELECT addr FROM twins JOIN addresses ON id = ipv4 WHERE ipv6 = a.id) AS same_as,
       iif(ifnull(v.agent, '') = '' AND a.listed_agent != '', 'neighbour', NULL) AS agent_from
FROM addresses a LEFT JOIN visits v USING (id) LEFT JOIN shares s USING (id);

-- The last two tables are filled only in an anonymised copy, from which a report cannot work them out.
CREATE TABLE places (
    id      INTEGER PRIMARY KEY REFERENCES addresses,
    country TEXT NOT NULL,         -- '' if unknown
    asn     INTEGER NOT NULL,      -- 0 if unknown
    as_name TEXT NOT NULL
);

-- The addresses that are only a servent's source port.
CREATE TABLE phantoms (
    id      INTEGER PRIMARY KEY REFERENCES addresses,
    servent INTEGER NOT NULL REFERENCES addresses
);
