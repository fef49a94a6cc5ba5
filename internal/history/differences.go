package history

import (
	"strconv"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/link"
)

// Field is one setting of something, under the name that the API gives it, and written for people to read. The value is
// empty for a setting that is off.
type Field struct {
	Name  string
	Value string
}

// Difference is a field that a change has touched.
type Difference struct {
	Field  string
	Before string
	After  string
}

// Compare gives the differences between two states of something. Both list the same fields in the same order, or none if
// the thing did not exist.
func Compare(before, after []Field) []Difference {
	var differences []Difference
	for i := range max(len(before), len(after)) {
		var difference Difference
		if before != nil {
			difference.Field = before[i].Name
			difference.Before = before[i].Value
		}
		if after != nil {
			difference.Field = after[i].Name
			difference.After = after[i].Value
		}
		if difference.Before != difference.After {
			differences = append(differences, difference)
		}
	}
	return differences
}

// PasswordDifference says that a password was set, changed or taken off, and nothing of what it is.
func PasswordDifference(before, after link.PasswordHash) []Difference {
	difference := Difference{Field: "password"}
	switch {
	case before == after:
		return nil
	case before == "":
		difference.After = "set"
	case after == "":
		difference.Before = "set"
	default:
		difference.Before = "set"
		difference.After = "changed"
	}
	return []Difference{difference}
}

// Switch writes a field that is on or off.
func Switch(isOn bool) string {
	if isOn {
		return "on"
	}
	return ""
}

// Number writes a field that is off if it is the number none.
func Number[T int | int64](number, none T) string {
	if number == none {
		return ""
	}
	return strconv.FormatInt(int64(number), 10)
}

// Instant writes a time in RFC 3339. It is off if it is 0 or never.
func Instant(instant link.Time) string {
	if instant == 0 || instant == link.Never {
		return ""
	}
	return instant.UTC().Format(time.RFC3339)
}

// List writes a field that has several values.
func List(values []string) string {
	return strings.Join(values, ", ")
}
