package usecase

import (
	"encoding/base64"

	"github.com/fxamacker/cbor/v2"

	"github.com/skiff/skiff/internal/link"
)

// The sizes of a page.
const (
	DefaultPageSize = 50
	MaxPageSize     = 1000
)

// CheckPageSize accepts the size that a request asks for, and 0 for the default.
func CheckPageSize(size int) error {
	if size < 0 || size > MaxPageSize {
		return InvalidField("limit", "limit: write 1 to %d", MaxPageSize)
	}
	return nil
}

// Cursor says where a page ended. Its text is opaque to users, so that it can come to span several Raft groups.
//
// The encoding is frozen, because a client may get a cursor from one release and pass it to the next. It is an array,
// which can't be read once a field is added, removed or moved. A cursor with other fields needs a type of its own, and
// ParseCursor must go on reading this one.
type Cursor struct {
	_ struct{} `cbor:",toarray"`
	// CreatedAt is that of the page's last link, or its rank in another order. A page of users has none.
	CreatedAt link.Time
	// Name is the key of the page's last link, or the name of its last user.
	Name string
	// ExactMatchShown means that the link whose alias is the search's text was given ahead of its turn.
	ExactMatchShown bool
}

// String gives the text that ParseCursor reads.
func (c Cursor) String() string {
	data, _ := cbor.Marshal(c) // It has nothing that can't be encoded.
	return base64.RawURLEncoding.EncodeToString(data)
}

var errBadCursor = InvalidField("cursor", "cursor: pass on the one that the last page gave")

// ParseCursor reads a cursor. An empty text gives the zero Cursor, which asks for the first page.
func ParseCursor(text string) (Cursor, error) {
	if text == "" {
		return Cursor{}, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return Cursor{}, errBadCursor
	}
	var cursor Cursor
	if err := cbor.Unmarshal(data, &cursor); err != nil {
		return Cursor{}, errBadCursor
	}
	return cursor, nil
}
