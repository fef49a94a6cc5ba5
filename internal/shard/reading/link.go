package reading

import (
	"context"
	"fmt"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/visits/stats"
)

// Found is what a shard has under a key.
type Found struct {
	// Record is nil if there is no link.
	Record *link.Record
	// Deleted is the link that waits in the bin. It is only looked for if there is no other.
	Deleted *link.Record
	// IsConfirmed means that the shard's replica had caught up, so that a missing link is really absent.
	IsConfirmed bool

	// Visits and Days are only set by LinkWithVisits.
	Visits stats.Summary
	Days   []stats.DayCount
	// History is only set by LinkWithHistory.
	History []history.Change
}

// Link reads a link, whether or not it has expired.
func (r *Reader) Link(key link.Key, freshness Freshness) (Found, error) {
	return r.find(linkQuestion{Key: []byte(key)}, freshness)
}

// LinkWithVisits is Link, with the link's statistics.
func (r *Reader) LinkWithVisits(key link.Key, freshness Freshness) (Found, error) {
	return r.find(linkQuestion{Key: []byte(key), WithVisits: true}, freshness)
}

// LinkWithHistory is Link, with the changes of the link or of the deleted one.
func (r *Reader) LinkWithHistory(key link.Key, freshness Freshness) (Found, error) {
	return r.find(linkQuestion{Key: []byte(key), WithHistory: true}, freshness)
}

type linkQuestion struct {
	// Key goes as bytes, because it may come from a search for what is no UTF-8.
	Key         []byte `cbor:"1,keyasint"`
	WithVisits  bool   `cbor:"2,keyasint,omitempty"`
	WithHistory bool   `cbor:"3,keyasint,omitempty"`
}

type linkAnswer struct {
	Record  *frozen.Record      `cbor:"1,keyasint,omitempty"`
	Visits  int64               `cbor:"2,keyasint,omitempty"`
	Bots    int64               `cbor:"3,keyasint,omitempty"`
	Sources *frozen.Sources     `cbor:"4,keyasint,omitempty"`
	Days    []frozen.DayCount   `cbor:"5,keyasint,omitempty"`
	Deleted *frozen.Record      `cbor:"6,keyasint,omitempty"`
	History []frozen.PastChange `cbor:"7,keyasint,omitempty"`
}

func (r *Reader) find(question linkQuestion, freshness Freshness) (Found, error) {
	answered, err := r.links.fromOwner(context.Background(), link.Key(question.Key), question, freshness)
	if err != nil {
		return Found{}, err
	}

	answer := answered.Answer
	found := Found{
		IsConfirmed: answered.IsConfirmed,
		Record:      frozen.ToOptionalRecord(answer.Record),
		Deleted:     frozen.ToOptionalRecord(answer.Deleted),
		History:     lists.ConvertOrNil(answer.History, frozen.PastChange.ToChange),
	}
	found.Visits = stats.Summary{Visits: answer.Visits, Bots: answer.Bots, Sources: answer.Sources.ToSources()}
	found.Days = lists.ConvertOrNil(answer.Days, func(day frozen.DayCount) stats.DayCount { return stats.DayCount(day) })
	return found, nil
}

func (r *Reader) readLink(_ context.Context, _ store.State, question linkQuestion) (linkAnswer, error) {
	key := link.Key(question.Key)
	record, found, err := r.replica.Record(key)
	if err != nil {
		return linkAnswer{}, fmt.Errorf("read link: %w", err)
	}
	if !found {
		return r.readDeletedLink(key, question)
	}

	answer := linkAnswer{Record: new(frozen.FromRecord(record))}
	if !question.WithVisits {
		return r.withHistory(answer, record.Link, question)
	}
	summary, days, err := r.replica.Visits(key)
	if err != nil {
		return linkAnswer{}, fmt.Errorf("read visits: %w", err)
	}
	answer.Visits = summary.Visits
	answer.Bots = summary.Bots
	answer.Sources = frozen.FromSources(summary.Sources)
	answer.Days = lists.Convert(days, func(day stats.DayCount) frozen.DayCount { return frozen.DayCount(day) })
	return answer, nil
}

func (r *Reader) readDeletedLink(key link.Key, question linkQuestion) (linkAnswer, error) {
	deleted, found, err := r.replica.DeletedLink(key)
	if err != nil {
		return linkAnswer{}, fmt.Errorf("read deleted link: %w", err)
	}
	if !found {
		return linkAnswer{}, nil
	}
	return r.withHistory(linkAnswer{Deleted: new(frozen.FromRecord(deleted))}, deleted.Link, question)
}

// withHistory adds a link's changes to an answer, if the question asks for them.
func (r *Reader) withHistory(answer linkAnswer, of link.Link, question linkQuestion) (linkAnswer, error) {
	if !question.WithHistory {
		return answer, nil
	}
	changes, err := r.replica.History(of)
	if err != nil {
		return linkAnswer{}, fmt.Errorf("read history: %w", err)
	}
	answer.History = lists.Convert(changes, frozen.FromPastChange)
	return answer, nil
}

// Try gives the result that an entry would have in a shard now, and changes nothing.
func (r *Reader) Try(ctx context.Context, shard string, entry []byte) ([]byte, error) {
	answered, err := r.tries.ask(ctx, shard, request[[]byte]{Question: entry, Freshness: Confirmed})
	return answered.Answer, err
}

func (r *Reader) tryEntry(_ context.Context, _ store.State, entry []byte) ([]byte, error) {
	return r.router.Machine().Try(entry)
}
