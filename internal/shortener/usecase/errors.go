package usecase

import (
	"errors"
	"fmt"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
)

// The refusals that a use case may reach by itself, as well as through the state machine.
const (
	ErrNotFound     = fsm.ErrNoLink
	ErrUnauthorized = fsm.ErrKeyRefused
	ErrForbidden    = fsm.ErrForbidden
	ErrOutOfScope   = fsm.ErrOutOfScope
)

// FieldError blames one field of a request, by the name that the API gives it.
type FieldError struct {
	Field string
	Err   error
}

func (e FieldError) Error() string { return e.Field + ": " + e.Err.Error() }

func (e FieldError) Unwrap() error { return e.Err }

// Invalidf refuses a value. Its text follows the word "invalid", as in Invalidf("date: it has passed").
func Invalidf(format string, args ...any) error {
	return fmt.Errorf("%w %s", link.ErrInvalid, fmt.Sprintf(format, args...))
}

// InvalidField refuses the value of a field, with a text like that of Invalidf.
func InvalidField(field, format string, args ...any) error {
	return FieldError{Field: field, Err: Invalidf(format, args...)}
}

// BlameIfInvalid blames a field for an error that refuses a value. Any other error, such as a lost quorum, is not the
// field's fault and is returned as it is.
func BlameIfInvalid(field string, err error) error {
	return BlameIf(field, err, link.ErrInvalid)
}

// BlameIf blames a field for an error of the given kind, and returns any other error as it is.
func BlameIf(field string, err, kind error) error {
	if errors.Is(err, kind) {
		return FieldError{Field: field, Err: err}
	}
	return err
}
