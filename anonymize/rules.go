package anonymize

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/internal/sqlitefile"
)

// rule turns a column's value, as the driver gives it, into the copy's.
// The value is nil for NULL, and in a file that is too old to have the column.
type rule func(value any) (any, error)

// columns are the rules of one table, by the names of its columns.
type columns map[string]rule

// table is what a copy gets of one.
type table struct {
	name    string
	columns columns
	where   string // which rows, if not all
}

// kept is for a number that may be NULL, or a word of netcrawl's own.
func kept(value any) (any, error) { return value, nil }

// keptOr is kept, for a column that older files lack.
func keptOr[T int64 | string](missing T) rule {
	return func(value any) (any, error) { return cmp.Or(value, any(missing)), nil }
}

// blank is for a text that the copy does not get.
func blank(any) (any, error) { return "", nil }

// checked applies a function that may fail. It takes NULL for zero.
func checked[T int64 | string](convert func(T) (T, error)) rule {
	return func(value any) (any, error) {
		typed, ok := value.(T)
		if !ok && value != nil {
			return nil, fmt.Errorf("a value is no %T", typed)
		}
		return convert(typed)
	}
}

// mapped applies a function to a text.
func mapped(convert func(string) string) rule {
	return checked(func(text string) (string, error) { return convert(text), nil })
}

// recoded is for JSON. Only the keys that T knows reach convert, and then the copy.
func recoded[T any](convert func(T) (T, error)) rule {
	return checked(func(encoded string) (string, error) {
		var value T
		if err := json.Unmarshal([]byte(cmp.Or(encoded, "null")), &value); err != nil {
			return "", err
		}
		value, err := convert(value)
		if err != nil {
			return "", err
		}
		recoded, err := json.Marshal(value)
		return string(recoded), err
	})
}

func unchanged[T any](value T) (T, error) { return value, nil }

// orNull leaves NULL as it is.
func orNull(convert rule) rule {
	return func(value any) (any, error) {
		if value == nil {
			return nil, nil
		}
		return convert(value)
	}
}

// copyRows passes the source's rows through their rules.
func (c *copier) copyRows(b *sqlitefile.Batch, tables []table) error {
	for _, t := range tables {
		if err := c.copyTable(b, t); err != nil {
			return fmt.Errorf("table %s: %w", t.name, err)
		}
	}
	return nil
}

func (c *copier) copyTable(b *sqlitefile.Batch, t table) error {
	present, err := c.columnsOf(t.name)
	if len(present) == 0 {
		return err
	}
	names := slices.Sorted(maps.Keys(t.columns))
	selected := slices.Repeat([]string{"NULL"}, len(names))
	values, targets := make([]any, len(names)), make([]any, len(names))
	for i, name := range names {
		if slices.Contains(present, name) {
			selected[i] = `"` + name + `"`
		}
		targets[i] = &values[i]
	}
	query := fmt.Sprintf(`SELECT %s FROM %s WHERE %s`, strings.Join(selected, ", "), t.name, cmp.Or(t.where, "true"))
	insert := fmt.Sprintf(`INSERT INTO %s ("%s") VALUES (?%s)`, t.name, strings.Join(names, `", "`), strings.Repeat(", ?", len(names)-1))
	return sqlitefile.Each(c.source, query, func(rows *sql.Rows) error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, name := range names {
			if values[i], err = t.columns[name](values[i]); err != nil {
				return fmt.Errorf("column %s: %w", name, err)
			}
		}
		b.Exec(insert, values...)
		return cmp.Or(b.Err, c.ctx.Err())
	})
}

// columnsOf returns none if the source is too old to have the table. A monitor's own view of that name does not count.
func (c *copier) columnsOf(table string) ([]string, error) {
	return sqlitefile.Column[string](c.source, `SELECT name FROM pragma_table_info(?1)
		WHERE ?1 IN (SELECT name FROM main.sqlite_schema WHERE type = 'table' UNION SELECT name FROM temp.sqlite_schema)`, table)
}

// eachRow scans the source's rows into targets, and calls use for each. It does nothing if the table lacks the column.
func (c *copier) eachRow(table, column, query string, use func() error, targets ...any) error {
	present, err := c.columnsOf(table)
	if !slices.Contains(present, column) {
		return err
	}
	return sqlitefile.Each(c.source, query, func(rows *sql.Rows) error {
		if err := cmp.Or(rows.Scan(targets...), c.ctx.Err()); err != nil {
			return fmt.Errorf("table %s: %w", table, err)
		}
		return use()
	})
}
