package history

import (
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
)

// Deny makes these the file's denied ranges.
func (f *File) Deny(ranges []frontier.Range) error {
	return f.file.Fill(func(b *sqlitefile.Batch) { f.storeDenied(b, ranges) })
}

// storeDenied keeps the ranges in this run's settings alone, under the key "deny".
func (f *File) storeDenied(b *sqlitefile.Batch, ranges []frontier.Range) {
	encoded, _ := json.Marshal(ranges) // it holds nothing that can fail
	b.Exec(`UPDATE run_log SET settings = json_remove(settings, '$.deny') WHERE json_type(settings, '$.deny') IS NOT NULL`)
	if len(ranges) > 0 {
		b.Exec(`UPDATE run_log SET settings = json_set(settings, '$.deny', json(?), '$.deny_digest', ?) WHERE id = ?`,
			string(encoded), digest(ranges), f.run)
	}
}

// Policy is what a file says of the address policy.
type Policy struct {
	Network        string   // "" for a new file
	frontier.Rules          // of the latest run
	Starts         []string // the bootstrap arguments of all runs
	// DenialsLost tells that the latest run denied ranges, and kept only their digest.
	DenialsLost bool
	Anonymized  bool // the file is a copy with pseudonyms
}

// ReadPolicy returns the policy in the file at path, or none if that is no monitor's file.
func ReadPolicy(path string) (policy Policy, err error) {
	if !Is(path) {
		return policy, nil
	}
	file, err := sqlitefile.Read(path, Format())
	if err != nil {
		return policy, err
	}
	defer file.Close()
	err = file.Transact(func(tx *sql.Tx) error {
		runs, err := readRuns(tx)
		if err != nil || len(runs) == 0 {
			return err
		}
		for _, run := range runs {
			policy.Starts = append(policy.Starts, run.Settings.Bootstrap...)
		}
		last := runs[len(runs)-1].Settings
		policy.Network, policy.Anonymized = last.NetworkName(), last.Anonymized
		policy.Allow, policy.Inferred = last.Allow, last.Inferred
		policy.Deny, err = readDenied(tx)
		policy.DenialsLost = last.DenyDigest != "" && last.DenyDigest != digest(policy.Deny)
		return err
	})
	return policy, err
}

func readDenied(tx *sql.Tx) (ranges []frontier.Range, err error) {
	var encoded []byte
	err = tx.QueryRow(`SELECT settings -> 'deny' AS deny FROM run_log WHERE deny IS NOT NULL`).Scan(&encoded)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(encoded, &ranges)
	return ranges, err
}
