package sqlitefile

import (
	"cmp"
	"database/sql"
	"errors"
)

// Each calls scan for each row of a query.
func Each(tx *sql.Tx, query string, scan func(*sql.Rows) error, args ...any) error {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Column returns the values of a query of one column.
func Column[T any](tx *sql.Tx, query string, args ...any) (values []T, err error) {
	err = Each(tx, query, func(rows *sql.Rows) error {
		values = append(values, *new(T))
		return rows.Scan(&values[len(values)-1])
	}, args...)
	return values, err
}

// rowsAhead is how many rows [EachAhead] hands over at once. It holds twice as many.
const rowsAhead = 256

var errUnwanted = errors.New("no more rows are wanted")

// EachAhead is [Each] for a long table. While use takes each row in order, another
// goroutine has scan fill in the next ones. A row is valid only during the call.
func EachAhead[Row any](tx *sql.Tx, query string, scan func(*sql.Rows, *Row) error, use func(*Row) error) error {
	batches := make(chan []Row) // the reader closes it
	unwanted := make(chan struct{})
	var readErr, useErr error
	go func() {
		defer close(batches)
		readErr = readBatches(tx, query, scan, batches, unwanted)
	}()
	for batch := range batches {
		for i := 0; i < len(batch) && useErr == nil; i++ {
			useErr = use(&batch[i])
			if useErr != nil {
				close(unwanted)
			}
		}
	}
	return cmp.Or(useErr, readErr)
}

// readBatches fills two batches by turns: once one is received, the other is no longer in use.
func readBatches[Row any](tx *sql.Tx, query string, scan func(*sql.Rows, *Row) error, batches chan<- []Row, unwanted <-chan struct{}) error {
	batch, other := make([]Row, rowsAhead), make([]Row, rowsAhead)
	filled := 0
	err := Each(tx, query, func(rows *sql.Rows) error {
		if err := scan(rows, &batch[filled]); err != nil {
			return err
		}
		filled++
		if filled < rowsAhead {
			return nil
		}
		batches <- batch
		batch, other = other, batch
		filled = 0
		select {
		case <-unwanted:
			return errUnwanted
		default:
			return nil
		}
	})
	batches <- batch[:filled]
	return err
}
