// Package problem is the one place where errors become HTTP statuses, for the API and the dashboard alike.
//
// An error that it does not know is a failure of the node. It is logged, and the client is not told its text.
package problem

import (
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/skiff/skiff/internal/account/throttle"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// Problem is a failure as a client may be told of it.
type Problem struct {
	Status int
	// Field is empty unless one field of the request is to blame.
	Field string
	Cause string
	// RetryAfter is in seconds, or 0.
	RetryAfter int
}

// New makes a failure of HTTP itself, which no use case knows of.
func New(status int, cause string) error {
	return Problem{Status: status, Cause: cause}
}

// InField is New for a failure that one field is to blame for.
func InField(status int, field, cause string) error {
	return Problem{Status: status, Field: field, Cause: cause}
}

func (p Problem) Error() string {
	if p.Field == "" {
		return p.Cause
	}
	return p.Field + ": " + p.Cause
}

// Sentence words the cause for a page: with a capital letter and a full stop.
func (p Problem) Sentence() string {
	first, size := utf8.DecodeRuneInString(p.Cause)
	return string(unicode.ToUpper(first)) + p.Cause[size:] + "."
}

// SetHeaders adds the headers that go with the status.
func (p Problem) SetHeaders(header http.Header) {
	if p.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(p.RetryAfter))
	}
	if p.Status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
}

const damageCause = "the data that this needs is damaged on the node; `skiff cluster status` has the details"

// Of explains an error. If it is no client's doing, it is logged, and its cause is kept from the client.
func Of(err error, logger *slog.Logger) Problem {
	if explained, isExplained := errors.AsType[Problem](err); isExplained {
		return explained
	}
	if damage.Is(err) {
		// The finding may name somebody else's link. The node that made it has logged it.
		return Problem{Status: http.StatusServiceUnavailable, Cause: damageCause, RetryAfter: 1}
	}
	status := statusOf(err)
	if status == http.StatusInternalServerError {
		logger.Error("a request failed", "error", err)
		return Problem{Status: status, Cause: "the node failed; its log has the cause"}
	}

	p := Problem{Status: status, Cause: err.Error(), RetryAfter: retryAfter(err, status)}
	if blamed, isBlamed := errors.AsType[usecase.FieldError](err); isBlamed {
		p.Field = blamed.Field
		p.Cause = blamed.Err.Error()
		// The request itself was well formed and found its route. It is one of its values that won't do.
		if status == http.StatusBadRequest || status == http.StatusNotFound {
			p.Status = http.StatusUnprocessableEntity
		}
	}
	return p
}

// retryAfter gives the seconds after which a request may succeed, or 0 if waiting does not help.
func retryAfter(err error, status int) int {
	if throttled, isThrottled := errors.AsType[throttle.Refusal](err); isThrottled {
		return throttled.Seconds()
	}
	switch status {
	case http.StatusTooManyRequests:
		// If it is no throttle, it is the quota, which starts again at midnight in UTC.
		tomorrow := link.At(time.Now()).Day() + 1
		return int(time.Until(tomorrow.Start().UTC()).Seconds()) + 1
	case http.StatusServiceUnavailable:
		return 1
	default:
		return 0
	}
}
