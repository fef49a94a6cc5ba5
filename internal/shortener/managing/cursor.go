package managing

import (
	"strings"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/store"
)

// listCursor says where a list of links goes on.
//
// Its text is one usecase.Cursor, which every release reads, as long as the bookmark's two positions are the same.
// They can only differ from cluster version 2 on. Then it is two, with a separator that Base64 does not use.
type listCursor struct {
	bookmark store.Bookmark
	// exactMatchShown means that the link whose alias is the search's text was given ahead of its turn.
	exactMatchShown bool
}

const cursorSeparator = "."

func (c listCursor) String() string {
	owned := c.textFor(c.bookmark.Owned)
	if c.bookmark.Owned == c.bookmark.Ownerless {
		return owned
	}
	return owned + cursorSeparator + c.textFor(c.bookmark.Ownerless)
}

func (c listCursor) textFor(position store.Position) string {
	cursor := usecase.Cursor{CreatedAt: link.Time(position.Rank), Name: string(position.Key), ExactMatchShown: c.exactMatchShown}
	return cursor.String()
}

func parseListCursor(text string) (listCursor, error) {
	ownedText, ownerlessText, hasTwo := strings.Cut(text, cursorSeparator)
	if !hasTwo {
		ownerlessText = ownedText
	}
	owned, err := usecase.ParseCursor(ownedText)
	if err != nil {
		return listCursor{}, err
	}
	ownerless, err := usecase.ParseCursor(ownerlessText)
	if err != nil {
		return listCursor{}, err
	}
	bookmark := store.Bookmark{
		Owned:     store.Position{Rank: int64(owned.CreatedAt), Key: link.Key(owned.Name)},
		Ownerless: store.Position{Rank: int64(ownerless.CreatedAt), Key: link.Key(ownerless.Name)},
	}
	return listCursor{bookmark: bookmark, exactMatchShown: owned.ExactMatchShown}, nil
}
