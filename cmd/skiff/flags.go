package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
)

// ifGiven turns a flag's value into a field of a request. The field is absent unless the flag was given, so that an
// edit leaves alone what the user did not mention.
func ifGiven[T any](command *cobra.Command, flag string, value T) client.Optional[T] {
	if !command.Flag(flag).Changed {
		return client.Optional[T]{}
	}
	return client.Set(value)
}

// ifGivenOrNull is ifGiven for a field that can be turned off. A flag says that with "" or 0, and the API with null.
func ifGivenOrNull[T comparable](command *cobra.Command, flag string, value T) client.Optional[T] {
	var zero T
	if command.Flag(flag).Changed && value == zero {
		return client.Null[T]()
	}
	return ifGiven(command, flag, value)
}

// valueOrZero returns a field's value, or the zero value if the field is absent or null.
func valueOrZero[T any](field client.Optional[T]) T {
	var zero T
	value := field.Or(zero)
	if value == nil {
		return zero
	}
	return *value
}

// parseChoice returns the one of a flag's two choices that was given, whatever the case of its letters.
func parseChoice[T ~string](flag, given string, first, second T) (T, error) {
	switch {
	case strings.EqualFold(given, string(first)):
		return first, nil
	case strings.EqualFold(given, string(second)):
		return second, nil
	default:
		return "", fmt.Errorf("--%s %q: write %s or %s", flag, given, first, second)
	}
}

// finiteLifetime is the value of a flag that refuses "never". It has its own error, because that of link.Lifetime suggests "never".
type finiteLifetime struct {
	*link.Lifetime
}

func (f finiteLifetime) Set(text string) error {
	err := f.Lifetime.Set(text)
	if err != nil || *f.Lifetime == link.Forever {
		return errors.New("write a time such as 8h or 7d")
	}
	return nil
}
