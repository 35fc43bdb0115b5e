package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/netcrawl/netcrawl/engine"
	"github.com/netcrawl/netcrawl/internal/sqlitefile"
)

// maxInlineSettings bounds the settings in a run's own row. Every commit updates
// that row, and SQLite then goes through all of it. A block list takes megabytes.
const maxInlineSettings = 64 << 10

// storedSettings is the column runs.settings.
type storedSettings struct {
	Version   string   `json:"version"` // of netcrawl
	Bootstrap []string `json:"bootstrap"`
	engine.Settings
	Stream string `json:"stream,omitempty"`
}

func (s storedSettings) encode() string {
	encoded, _ := json.Marshal(s) // it holds nothing that can fail
	return string(encoded)
}

func insertRun(tx *sql.Tx, started time.Time, settings storedSettings) (id int64, err error) {
	whole := settings.encode()
	isLong := len(whole) > maxInlineSettings
	if isLong {
		settings.Bootstrap, settings.Allow, settings.Deny = nil, nil, nil
	}
	err = tx.QueryRow(`INSERT INTO runs (started, settings) VALUES (?, ?) RETURNING id`, started.Format(time.RFC3339), settings.encode()).Scan(&id)
	if err == nil && isLong {
		_, err = tx.Exec(`INSERT INTO long_settings VALUES (?, ?)`, id, whole)
	}
	return id, err
}

// settingsColumn returns the SQL for the whole settings of a row of runs, in a format version.
func settingsColumn(version int) string {
	if version < 2 {
		return `settings`
	}
	return `coalesce((SELECT whole FROM long_settings WHERE run = runs.id), settings)`
}

func lastSettings(tx *sql.Tx, version int) (*storedSettings, error) {
	var encoded []byte
	err := tx.QueryRow(`SELECT ` + settingsColumn(version) + ` FROM runs ORDER BY id DESC LIMIT 1`).Scan(&encoded)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	settings := new(storedSettings)
	return settings, cmp.Or(err, json.Unmarshal(encoded, settings))
}

// Starts returns the bootstrap arguments of all the runs.
func (s *Store) Starts() (starts []string, err error) {
	err = s.file.Transact(func(tx *sql.Tx) error {
		query := `SELECT value FROM runs, json_each(` + settingsColumn(s.file.Version) + `, '$.bootstrap') WHERE value IS NOT NULL`
		starts, err = sqlitefile.Column[string](tx, query)
		return err
	})
	return starts, err
}
