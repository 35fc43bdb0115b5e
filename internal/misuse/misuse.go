// Package misuse marks the errors that are mistakes in a command line, or in a file that it names.
package misuse

import (
	"errors"
	"fmt"
)

type mistakeError struct{ error }

func (e mistakeError) Unwrap() error { return e.error }

// Mark marks err.
func Mark(err error) error { return mistakeError{err} }

// Errorf is [Mark] of a formatted error.
func Errorf(format string, args ...any) error { return Mark(fmt.Errorf(format, args...)) }

// Is reports whether err was marked.
func Is(err error) bool {
	_, ok := errors.AsType[mistakeError](err)
	return ok
}
