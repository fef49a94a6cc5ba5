package link

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Lifetime is how long a link lasts. It serves as a flag value.
type Lifetime time.Duration

const (
	// Forever is the lifetime of a link that never expires.
	Forever Lifetime = math.MaxInt64
	// DefaultLifetime is five years.
	DefaultLifetime = Lifetime(5 * year)
	// DefaultKeep is how long an expired link can be renewed by its owner.
	DefaultKeep = Lifetime(30 * day)
	// DefaultKeepDeleted is how long a deleted link waits in the bin.
	DefaultKeepDeleted = Lifetime(30 * day)
	// DefaultKeepVisits is how long the time of day and the sources of visits are kept.
	DefaultKeepVisits = Lifetime(90 * day)
)

// From gives the expiry of a link that is made at the given instant.
func (l Lifetime) From(start Time) Time {
	if l == Forever {
		return Never
	}
	return start + Time(time.Duration(l).Microseconds())
}

// Set reads "never", a number of days, weeks or years such as "30d", or a Go duration such as "1h30m".
func (l *Lifetime) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "never" {
		*l = Forever
		return nil
	}
	duration, err := parseDuration(text)
	if err != nil || duration <= 0 {
		return fmt.Errorf("%q is no lifetime: write never, or a time such as 90s, 12h, 30d or 5y, up to 290y", text)
	}
	*l = Lifetime(duration)
	return nil
}

// longDuration matches a number and one of the units that Go's durations lack.
var longDuration = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(d|days?|w|weeks?|y|years?)$`)

// longUnits has those units by their first letter.
var longUnits = map[byte]time.Duration{'d': day, 'w': week, 'y': year}

// parseDuration is time.ParseDuration, with days, weeks and years as well.
func parseDuration(text string) (time.Duration, error) {
	match := longDuration.FindStringSubmatch(text)
	if match == nil {
		return time.ParseDuration(text)
	}
	number, unitName := match[1], match[2]
	count, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return 0, err
	}
	// The hours go through time.ParseDuration, because that refuses what is too long for a Duration.
	hours := count * longUnits[unitName[0]].Hours()
	return time.ParseDuration(strconv.FormatFloat(hours, 'f', -1, 64) + "h")
}

// String gives a text that Set reads, or "" for a lifetime that was not set.
func (l Lifetime) String() string {
	duration := time.Duration(l)
	switch {
	case l == 0:
		return ""
	case l == Forever:
		return "never"
	case duration%year == 0:
		return fmt.Sprintf("%dy", duration/year)
	case duration%day == 0:
		return fmt.Sprintf("%dd", duration/day)
	default:
		return duration.String()
	}
}

// Type names the value in a command's help.
func (Lifetime) Type() string { return "lifetime" }
