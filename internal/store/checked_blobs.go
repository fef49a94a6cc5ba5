package store

import (
	"database/sql/driver"
	"encoding/binary"

	"github.com/fxamacker/cbor/v2"

	"github.com/skiff/skiff/internal/damage"
)

// A checked blob is a value in CBOR, followed by the checksum of that.
const blobChecksumBytes = 4

// asChecked is asCBOR for a checked blob.
func asChecked[T any](value *T) any {
	if value == nil {
		return nil
	}
	return checkedValue[T]{value: value}
}

type checkedValue[T any] struct {
	value *T
}

func (c checkedValue[T]) Value() (driver.Value, error) {
	encoded, err := cbor.Marshal(c.value)
	if err != nil {
		return nil, err
	}
	return binary.BigEndian.AppendUint32(encoded, uint32(sumOf(encoded))), nil
}

// fromChecked is fromCBOR for a checked blob.
func fromChecked[T any](pointer **T) checkedTarget[T] {
	return checkedTarget[T]{content: fromCBOR(pointer)}
}

type checkedTarget[T any] struct {
	content cborTarget[T]
}

func (c checkedTarget[T]) Scan(column any) error {
	blob, isBlob := column.([]byte)
	if !isBlob {
		return c.content.Scan(column)
	}
	encoded, isSound := openChecked(blob)
	if !isSound {
		return damage.Found("a stored %T fails its checksum", *new(T))
	}
	return c.content.Scan(encoded)
}

func openChecked(blob []byte) (encoded []byte, isSound bool) {
	end := len(blob) - blobChecksumBytes
	if end < 0 {
		return nil, false
	}
	stated := int64(binary.BigEndian.Uint32(blob[end:]))
	return blob[:end], stated == sumOf(blob[:end])
}

// scanChecked reads a row whose one column is a checked blob.
func scanChecked[T any](r row) (*T, error) {
	var value *T
	err := r.Scan(fromChecked(&value))
	return value, err
}
