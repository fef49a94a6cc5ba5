package fsm

import (
	"fmt"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/webhook"
)

// ClientSessionLifetime is how long an idle client session is remembered. It is far longer than any request is retried,
// or any clock is wrong.
const ClientSessionLifetime = 7 * 24 * time.Hour

// Request identifies one use of a command, so that a repeat gets the first result instead of running again.
//
// This is the client session of the Raft thesis, section 6.3. A session's holder sends one request at a time and
// numbers them. The state machine keeps each session's newest result and refuses older requests, which takes no clock.
// The zero Request has no session, and is for commands that are safe to repeat.
type Request struct {
	// Lane is the random id of the client session.
	Lane     int64
	Sequence int64
}

// application is one transaction's worth of commands, and what has to follow its commit.
type application struct {
	tx *store.Tx
	// now is the time of the command that is being applied.
	now link.Time
	// domains is as the commands so far have left it.
	domains *domain.Set
	// shards is the directory in the same way. It is nil until the cluster adds its first shard.
	shards *directory.Directory
	// hooks is only valid while hooksAreRead is set. The method webhooks gives them.
	hooks        []webhook.Hook
	hooksAreRead bool
	// makers is only valid during a Create.
	makers *makers

	// written lists links for the event log, and changed lists them for the watchers.
	written []link.Key
	changed []link.Key
	swept   int
	// moveSteps counts the steps of moves that were taken.
	moveSteps int
	// paymentsUsed counts the links that prepaid claims have made.
	paymentsUsed int
}

// applyEntry runs an entry's command, unless its request has been seen before.
func (a *application) applyEntry(data []byte) ([]byte, error) {
	entry, err := decodeEntry(data)
	if err != nil {
		return nil, undecodableError{err}
	}
	a.now = entry.now
	request := entry.request
	if request == (Request{}) {
		return a.run(entry)
	}

	session, known, err := a.tx.ClientSession(request.Lane)
	if err != nil {
		return nil, fmt.Errorf("read client session: %w", err)
	}
	if known && request.Sequence == session.Sequence {
		return session.Result, nil
	}
	if known && request.Sequence < session.Sequence {
		return encodeRefusal(ErrSuperseded), nil
	}
	if !known {
		// Each new session clears out the idle ones, which keeps the table small without a timer.
		cutoff := a.now - link.Time(ClientSessionLifetime.Microseconds())
		if err := a.tx.RemoveClientSessionsIdleSince(cutoff); err != nil {
			return nil, fmt.Errorf("remove idle client sessions: %w", err)
		}
	}

	result, err := a.run(entry)
	if err != nil {
		return nil, err
	}
	session = store.ClientSession{ID: request.Lane, Sequence: request.Sequence, UsedAt: a.now, Result: result}
	if err := a.tx.PutClientSession(session); err != nil {
		return nil, fmt.Errorf("store client session: %w", err)
	}
	return result, nil
}

// run applies an entry's command, and encodes its result or its refusal. An error is a failure of this node alone.
func (a *application) run(entry decodedEntry) ([]byte, error) {
	// The leader keeps such an entry out of the log. If one got in all the same, the tables that it needs are missing.
	// Only the entry that raises the version is rightly above it.
	if entry.version > a.tx.Format() && entry.kind != kindRaiseVersion {
		return encodeRefusal(ErrVersionTooLow), nil
	}

	if !a.tx.Holding().KeepsCatalogue() && slices.Contains(catalogueKinds, entry.kind) {
		return encodeRefusal(ErrNotMine), nil
	}

	result, err := entry.command.run(a)
	if refusal, refused := asRefusal(err); refused {
		return encodeRefusal(refusal), nil
	}
	if err != nil {
		return nil, err
	}
	if err := a.tx.SettleTotals(); err != nil {
		return nil, fmt.Errorf("update totals: %w", err)
	}
	if err := a.tx.NumberCatalogueChanges(); err != nil {
		return nil, fmt.Errorf("number changes to the catalogue: %w", err)
	}
	return result, nil
}

// changeLink is the one way for a command to edit a link, so that the watchers, the history and the webhooks hear of it.
func (a *application) changeLink(by *history.Author, before link.Record, change link.Change, keep link.Lifetime) (link.Record, error) {
	after := before.With(change)
	if err := a.tx.Change(before, after, keep); err != nil {
		return link.Record{}, fmt.Errorf("change link: %w", err)
	}
	a.changed = append(a.changed, after.Key())

	if !after.Differs(before) {
		return after, nil
	}
	action := history.Updated
	if after.ShownAlias() != before.ShownAlias() {
		action = history.Renamed
	}
	return after, a.remember(by, action, &before, &after)
}

// removeLink takes a link away for good, and lets the watchers hear of it.
func (a *application) removeLink(key link.Key) error {
	if err := a.announceLastExpiries(key); err != nil {
		return err
	}
	if err := a.tx.Remove(key); err != nil {
		return fmt.Errorf("remove link: %w", err)
	}
	a.changed = append(a.changed, key)
	return nil
}

// transferLinks gives up to limit links of a removed user to the heir, and returns how many that were.
func (a *application) transferLinks(limit int) (int, error) {
	keys, err := a.tx.TransferLinks(limit, a.now)
	if err != nil {
		return 0, fmt.Errorf("transfer links: %w", err)
	}
	a.changed = append(a.changed, keys...)
	return len(keys), a.announceEach(webhook.LinkUpdated, keys...)
}
