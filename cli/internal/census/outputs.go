package census

import "github.com/netcrawl/netcrawl/internal/outfile"

// How the outputs of each command begin, in each of its formats. They are all that its --output may replace.
const (
	readOutput outfile.Kind = `([0-9a-f]{2})+(\t([0-9a-f]{2})+)+\n` + // Hadoop's
		`|#fsdb -F t reply_type\t` +
		`|time,probe_addr,` +
		`|\{"time":"[^"]*","probe_addr":` +
		`|PAR1`

	summaryOutput outfile.Kind = `(Internet (census|survey)\n)?([\d,]+ records? \(|No records\.)` +
		`|\{"summary": \{\s*"records":` +
		`|prefix,probes,|start,probes,|prefix,from,until,` +
		`|<!doctype html>(?s:.*)<title>[^<]*(?i:census|survey)`

	mapOutput outfile.Kind = `.PNG\r\n` // the first byte is no character
)
