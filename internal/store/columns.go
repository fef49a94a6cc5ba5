package store

import (
	"database/sql/driver"
	"fmt"

	"github.com/fxamacker/cbor/v2"
)

// orNull stores a zero value as NULL, which takes no space and stays out of partial indexes.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// blobOrNull stores nil as NULL.
func blobOrNull(blob []byte) any {
	if blob == nil {
		return nil
	}
	return blob
}

// asCBOR stores a value in CBOR, and nil as NULL.
func asCBOR[T any](value *T) any {
	if value == nil {
		return nil
	}
	return cborValue[T]{value: value}
}

type cborValue[T any] struct {
	value *T
}

func (c cborValue[T]) Value() (driver.Value, error) {
	return cbor.Marshal(c.value)
}

// fromCBOR is the target of a Scan for what asCBOR stored. NULL leaves the pointer as it is.
func fromCBOR[T any](pointer **T) cborTarget[T] {
	return cborTarget[T]{pointer: pointer}
}

type cborTarget[T any] struct {
	pointer **T
}

func (c cborTarget[T]) Scan(column any) error {
	switch data := column.(type) {
	case nil:
		return nil
	case []byte:
		return cbor.Unmarshal(data, c.pointer)
	default:
		return fmt.Errorf("a column holds %T in place of a blob", column)
	}
}

// scanCBOR reads a row whose one column is a value in CBOR.
func scanCBOR[T any](r row) (*T, error) {
	var value *T
	err := r.Scan(fromCBOR(&value))
	return value, err
}
