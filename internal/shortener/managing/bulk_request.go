package managing

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// BulkRequest asks for one change to many links.
type BulkRequest struct {
	// Either Selection or Refs picks the links.
	Selection *usecase.Selection
	Refs      []usecase.Ref

	Action BulkAction
	// These belong to an edit. Replace goes with none of the others.
	Fields     Fields
	AddTags    []string
	RemoveTags []string
	Replace    *client.Replacement
}

// BulkAction is what a bulk does to each link.
type BulkAction = fsm.BulkAction

// The actions.
const (
	BulkEdit    = fsm.BulkEdit
	BulkDelete  = fsm.BulkDelete
	BulkRestore = fsm.BulkRestore
	BulkPurge   = fsm.BulkPurge
)

const bulkIDBytes = 12

// id is the same for the same user, request and idempotency key, and is random without one.
func (r BulkRequest) id(user link.UserID, idempotencyKey string) history.BulkID {
	hash := hmac.New(sha256.New, usecase.IdempotencyID(user, cmp.Or(idempotencyKey, rand.Text())))
	_ = json.NewEncoder(hash).Encode(r) // Every field can be encoded, and a hash takes every write.
	return history.BulkID(hex.EncodeToString(hash.Sum(nil)[:bulkIDBytes]))
}

// UndoID gives the id that the undoing of a bulk has. It is known ahead, so that its progress can be read.
func UndoID(undone history.BulkID) history.BulkID {
	sum := sha256.Sum256([]byte("undo " + undone))
	return history.BulkID(hex.EncodeToString(sum[:bulkIDBytes]))
}

// workFor checks what a request asks for, and gives it in the form that is stored.
func (b *Bulks) workFor(ctx context.Context, by usecase.Caller, request BulkRequest) (fsm.BulkWork, error) {
	switch {
	case request.Action != BulkEdit:
		return fsm.BulkWork{Action: request.Action}, nil
	case request.Replace != nil:
		return replacementFor(*request.Replace)
	}

	change, err := b.fields.changeFor(ctx, by, request.Fields)
	if err != nil {
		return fsm.BulkWork{}, err
	}
	if change.ExpiresAt != nil && *change.ExpiresAt <= b.state.Now() {
		return fsm.BulkWork{}, errExpiryPassed
	}
	if change.Owner != nil && !by.IsAdmin() {
		return fsm.BulkWork{}, usecase.FieldError{Field: "owner", Err: errOwnerNeedsAdmin}
	}
	if change.Team != nil && *change.Team != link.NoTeam && !by.MayGiveTo(*change.Team) {
		return fsm.BulkWork{}, usecase.FieldError{Field: "team", Err: fsm.ErrNotInTeam}
	}

	added, err := link.StoredTags(request.AddTags)
	if err != nil {
		return fsm.BulkWork{}, usecase.BlameIfInvalid("add_tags", err)
	}
	removed, err := link.StoredTags(request.RemoveTags)
	if err != nil {
		return fsm.BulkWork{}, usecase.BlameIfInvalid("remove_tags", err)
	}
	if change == (link.Change{}) && len(added) == 0 && len(removed) == 0 {
		return fsm.BulkWork{}, usecase.InvalidField("change", "change: it names nothing to change")
	}
	return fsm.BulkWork{Change: frozen.FromChange(change), AddTags: added, RemoveTags: removed}, nil
}

var errOwnerNeedsAdmin = fmt.Errorf("%w: only admins give links to others", usecase.ErrForbidden)

func replacementFor(replace client.Replacement) (fsm.BulkWork, error) {
	if replace.From == "" {
		return fsm.BulkWork{}, usecase.InvalidField("from", "text: it is empty")
	}
	if err := link.CheckText("text", replace.From, link.MaxURLBytes); err != nil {
		return fsm.BulkWork{}, usecase.BlameIfInvalid("from", err)
	}
	if err := link.CheckText("text", replace.To, link.MaxURLBytes); err != nil {
		return fsm.BulkWork{}, usecase.BlameIfInvalid("to", err)
	}
	return fsm.BulkWork{ReplaceFrom: replace.From, ReplaceTo: replace.To}, nil
}
