package sqlitefile

import (
	"database/sql"
	"reflect"
	"strings"
)

// Columns joins the fields of a struct of strings and integers to the columns of a
// table, by their JSON keys. A field that the table lacks, as in an older format, is left out.
type Columns[Row any] struct {
	Names  string // with commas between
	Places string // as many question marks
	fields []int
}

// ColumnsOf reads which of Row's columns the table has.
func ColumnsOf[Row any](tx *sql.Tx, table string) (Columns[Row], error) {
	has := map[string]bool{}
	err := Each(tx, `SELECT name FROM pragma_table_info(?)`, func(rows *sql.Rows) error {
		var name string
		err := rows.Scan(&name)
		has[name] = true
		return err
	}, table)
	var names, places []string
	var fields []int
	for field := range reflect.TypeFor[Row]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); has[name] {
			names = append(names, name)
			places = append(places, "?")
			fields = append(fields, field.Index[0])
		}
	}
	return Columns[Row]{strings.Join(names, ", "), strings.Join(places, ", "), fields}, err
}

// Values appends the row's values, for a statement.
func (c Columns[Row]) Values(args []any, row *Row) []any {
	fields := reflect.ValueOf(row).Elem()
	for _, i := range c.fields {
		switch field := fields.Field(i); {
		case field.CanInt():
			args = append(args, field.Int())
		case field.CanUint():
			args = append(args, int64(field.Uint()))
		default:
			args = append(args, field.String())
		}
	}
	return args
}

// Targets appends pointers to the row's fields, for a scan.
func (c Columns[Row]) Targets(targets []any, row *Row) []any {
	fields := reflect.ValueOf(row).Elem()
	for _, i := range c.fields {
		targets = append(targets, fields.Field(i).Addr().Interface())
	}
	return targets
}
