package client

import (
	"encoding/json"
	"time"
)

// Optional is a field that may be absent, null or a value. The zero Optional is absent.
type Optional[T any] struct {
	present bool
	value   *T
}

// Set gives a field a value.
func Set[T any](value T) Optional[T] { return Optional[T]{true, &value} }

// Null turns a field off: no expiry, no password, no limit.
func Null[T any]() Optional[T] { return Optional[T]{present: true} }

// IsZero reports whether the field is absent.
func (o Optional[T]) IsZero() bool { return !o.present }

// Or gives the value, or the argument for null, or nil if the field is absent.
func (o Optional[T]) Or(null T) *T {
	if o.present && o.value == nil {
		return &null
	}
	return o.value
}

// MarshalJSON writes the value, or null.
func (o Optional[T]) MarshalJSON() ([]byte, error) { return json.Marshal(o.value) }

// UnmarshalJSON reads a value, or null.
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	*o = Null[T]()
	return json.Unmarshal(data, &o.value)
}

// Date is a time in RFC 3339, or a date alone for the end of that day in UTC.
type Date string

// At is the Date of an instant.
func At(t time.Time) Date { return Date(t.Format(time.RFC3339Nano)) }

// Cursor says where a listing goes on. It is empty, and null in JSON, at the end.
type Cursor string

// MarshalJSON writes null for the end.
func (c Cursor) MarshalJSON() ([]byte, error) {
	if c == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(c))
}

// Message is the answer to a removal.
type Message struct {
	Message string `json:"message"`
}
