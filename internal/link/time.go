package link

import (
	"fmt"
	"math"
	"strings"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// year includes its share of the leap days.
	year = 365*day + 6*time.Hour
)

// Time is an instant in microseconds since 1970. Unlike nanoseconds, they reach the year 9999 that files use for
// "no expiry".
type Time int64

// Never is later than every instant.
const Never Time = math.MaxInt64

// At converts from the standard library's time.
func At(t time.Time) Time { return Time(t.UnixMicro()) }

// UTC converts to the standard library's time. It has no meaning for Never.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Day counts the days since 1970, in UTC.
type Day int32

// Day is the day that an instant since 1970 lies in.
func (t Time) Day() Day { return Day(int64(t) / day.Microseconds()) }

// Start is the day's first instant.
func (d Day) Start() Time { return Time(int64(d) * day.Microseconds()) }

func (d Day) String() string { return d.Start().UTC().Format(time.DateOnly) }

// Quarter counts the quarters of an hour since 1970. In every time zone, each day and hour begins with one.
type Quarter int32

// The length of a Quarter, and how many a day has in UTC.
const (
	QuarterLength  = 15 * time.Minute
	QuartersPerDay = Quarter(day / QuarterLength)
)

// Quarter is the one that an instant since 1970 lies in.
func (t Time) Quarter() Quarter { return Quarter(int64(t) / QuarterLength.Microseconds()) }

// Start is the quarter's first instant.
func (q Quarter) Start() Time { return Time(int64(q) * QuarterLength.Microseconds()) }

// Day is the day in UTC that the quarter lies in.
func (q Quarter) Day() Day { return Day(q / QuartersPerDay) }

// FirstQuarter is the one that the day begins with in UTC.
func (d Day) FirstQuarter() Quarter { return Quarter(d) * QuartersPerDay }

// lastYear is the last one that RFC 3339 can write.
const lastYear = 9999

// ParseExpiry reads a time in RFC 3339. A date alone means the end of that day in UTC.
func ParseExpiry(text string) (Time, error) {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		endOfDay := date.Add(day - time.Microsecond)
		return At(endOfDay), nil
	}
	return parseInstant(text)
}

// ParseStart reads a time in RFC 3339. A date alone means the start of that day in UTC.
func ParseStart(text string) (Time, error) {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return At(date), nil
	}
	return parseInstant(text)
}

func parseInstant(text string) (Time, error) {
	instant, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	// A time on the last day of the last year, in its own zone, may lie in the year after in UTC.
	if err != nil || instant.UTC().Year() > lastYear {
		return 0, fmt.Errorf("%w date: write it as 2031-12-31, or with its zone as 2031-12-31T18:00:00Z", ErrInvalid)
	}
	return At(instant), nil
}
