// Package damage says that a node's files no longer hold what was written to them, and keeps a record of where.
package damage

import (
	"errors"
	"fmt"
)

// ErrFound matches every Finding, and the error of another node that has met one.
var ErrFound = errors.New("damaged data")

// Finding is one piece of damage, in a sentence for the operator. It may name a link, so it is not for visitors.
type Finding string

// Found words a Finding.
func Found(format string, args ...any) error {
	return Finding(fmt.Sprintf(format, args...))
}

func (f Finding) Error() string {
	return string(f)
}

// Is matches ErrFound.
func (Finding) Is(target error) bool {
	return target == ErrFound
}

// Is reports whether an error comes from damage, on this node or another.
func Is(err error) bool {
	return errors.Is(err, ErrFound)
}
