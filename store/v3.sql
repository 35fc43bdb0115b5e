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
