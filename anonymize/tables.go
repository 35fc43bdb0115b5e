package anonymize

// This file decides what a copy gets. A column that it does not name stays out.

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/monitor/overlay"
	"github.com/netcrawl/netcrawl/node"
)

// tables lists all of a crawl but its files, which [crawlCopier.copyFiles] puts in a new order.
func (c *crawlCopier) tables() []table {
	id := checked(c.id)
	return []table{
		{name: "runs", columns: columns{
			"id": kept, "started": kept, "seconds": kept, "ended": kept, "held_by": kept, "peak_sockets": kept, "socket_use": kept,
			"settings": recoded(c.settings),
			"audit":    recoded(unchanged[node.Audit]),
			"notes":    recoded(notes),
			"failure":  blank,
		}},
		{name: "outages", columns: columns{
			"run": kept, "start": kept, "seconds": kept, "cause": kept,
			"worker": mapped(c.Key.worker),
		}},
		{name: "addresses", columns: columns{
			"listed_as": kept, "untried": kept, "found_ms": kept,
			"id":           id,
			"addr":         checked(c.addr),
			"listed_agent": mapped(c.common.agent),
		}},
		{name: "visits", columns: columns{
			"status": kept, "reason": kept, "role": kept, "transport": kept, "started_ms": kept,
			"code": keptOr[int64](0), "took_us": keptOr[int64](0), "live_since": keptOr[int64](0),
			"id":         id,
			"peers":      recoded(c.links),
			"leaves":     recoded(c.links),
			"agent":      mapped(c.common.agent),
			"worker":     mapped(c.Key.worker),
			"checkpoint": mapped(withheld),
			"detail":     blank,
			"headers":    blank,
			"pong_addr":  blank,
		}},
		{name: "twins", columns: columns{"ipv6": id, "ipv4": id}},
		{name: "shares", columns: columns{
			"status": kept, "reason": kept, "code": kept, "count": kept, "bytes": kept, "pong_count": kept,
			"id": id,
		}},
		{name: "file_tally", columns: columns{"id": kept, "tally": recoded(c.tally)}},
	}
}

// tables lists all of a monitor's file but its crawls, and the names of agents, which are merged.
func (c *monitorCopier) tables() []table {
	return []table{
		{name: "run_log", columns: columns{
			"id": kept, "started_ms": kept, "seen_ms": kept, "version": kept,
			"settings": recoded(c.settings),
		}},
		{name: "addresses", columns: columns{"id": kept, "role": keptOr[int64](0), "addr": checked(c.addr)}},
		{name: "session_log", columns: columns{
			"node": kept, "start_ms": kept, "start_after_ms": kept, "end_ms": kept, "end_after_ms": kept, "ended_by": kept, "live_since": kept,
		}},
		{name: "agent_log", columns: columns{"node": kept, "since_ms": kept, "agent": checked(c.agentID)}},
		{name: "gap_log", columns: columns{"start_ms": kept, "cause": kept, "zone": kept, "end_ms": kept}},
		{name: "round_log", columns: columns{
			"id": kept, "started_ms": kept, "ended_ms": kept, "browsed": kept, "result": kept,
			"discovered": kept, "connected": kept, "answered": kept, "files": kept,
			"answering": keptOr("[0,0,0]"), "present": keptOr("[0,0,0]"), "unlisted": keptOr[int64](0),
		}},
		{name: "snapshot_log", where: `state <> 'partial' AND layout IS NOT NULL`, columns: columns{
			"round": kept, "started_ms": kept, "browsed": kept, "state": kept,
			"figures": orNull(recoded(c.figures)),
		}},
		{name: "snapshot_link_fates", where: `round IN (SELECT round FROM snapshot_log WHERE state = 'kept')`, columns: columns{
			"round": kept, "row": kept, "watched": kept, "ended": kept, "seconds": kept, "oldest": kept,
		}},
	}
}

// withheld keeps only that there was a text.
func withheld(text string) string {
	if text == "" {
		return ""
	}
	return "withheld"
}

// notes keeps the one that a migration wrote. The others may quote addresses.
func notes(all []string) ([]string, error) {
	return slices.DeleteFunc(all, func(note string) bool { return !strings.HasPrefix(note, "This crawl was kept in format 1,") }), nil
}

// keptSettings are the keys of a run's settings that say how it crawled, and nothing of who or whom.
func keptSettings() []string {
	return []string{
		"version", "network", "full", "keep_files", "keep_headers", "skip_leaves", "udp", "engine", "cluster", "simulated",
		"timeout_ns", "connect_timeout_ns", "time_ns", "max_nodes", "sockets", "rate", "per_ip", "every_ns", "probe_ns",
	}
}

// settings works on the keys as stored, since one that is missing is unknown. Of the policy, it keeps only words such as "public".
func (c *copier) settings(stored map[string]json.RawMessage) (map[string]json.RawMessage, error) {
	settings := map[string]json.RawMessage{"anonymized": []byte(`true`), "key_id": []byte(`"` + c.Key.id() + `"`)}
	for key, value := range stored {
		if slices.Contains(keptSettings(), key) {
			settings[key] = value
		}
	}
	for _, key := range []string{"allow", "inferred", "deny"} {
		if stored[key] == nil {
			continue
		}
		var ranges []frontier.Range
		if err := json.Unmarshal(stored[key], &ranges); err != nil {
			return nil, err
		}
		kinds := slices.DeleteFunc(ranges, func(r frontier.Range) bool { return r.Prefix.IsValid() })
		settings[key], _ = json.Marshal(kinds) // they cannot fail
	}
	return settings, nil
}

func (c *monitorCopier) figures(f overlay.Figures) (overlay.Figures, error) {
	return overlay.Figures{
		Discovered: f.Discovered, Ultrapeers: f.Ultrapeers, Links: f.Links, LinksKept: f.LinksKept, Core: f.Core, Files: f.Files,
		Places: mergePlaces(f.Places),
	}, nil
}
