package move

import (
	"context"
	"errors"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/store"
)

// Shards is the way to the shards that a move is between. Each call may fail although it has taken effect, and may take
// effect late, or twice.
type Shards interface {
	// Propose applies an entry in a shard, and gives its result.
	Propose(ctx context.Context, shard string, class cluster.Class, entry []byte) ([]byte, error)
	// StartRead asks a replica of the shard that has all that was applied before. The function waits for the answer.
	StartRead(ctx context.Context, shard string, question Question) func() (Answer, error)
	// SyncCatalogue returns once the shard has the catalogue as it is now.
	SyncCatalogue(ctx context.Context, shard string) error
	// CompareReplicas fails if the shard's leader holds something else than the other replicas that answer. It reads them all.
	CompareReplicas(ctx context.Context, shard string) error
	Now() link.Time
}

// Question asks a shard for one of the things that a move reads. Exactly one field is set.
type Question struct {
	// NextRows and NextKeys ask for those of the slots that follow a cursor.
	NextRows *Scan `cbor:"1,keyasint,omitzero"`
	NextKeys *Scan `cbor:"2,keyasint,omitzero"`
	// Changes asks for the rows of the slots that have changed.
	Changes bool `cbor:"3,keyasint,omitempty"`
	// Checksum asks for that of the rows which are stored under these keys.
	Checksum *frozen.Rows `cbor:"4,keyasint,omitzero"`
	// TotalsAfter asks for the totals of the rows that have arrived, after skipping that many.
	TotalsAfter *int `cbor:"5,keyasint,omitzero"`
	// StraysAfter asks for the stray visits after that id.
	StraysAfter *int64 `cbor:"6,keyasint,omitzero"`
	// MadeSince asks for the links that users have made there since that day.
	MadeSince *link.Day `cbor:"7,keyasint,omitzero"`
}

// Scan is a place in the search for the rows of some slots.
type Scan struct {
	Slots slot.Set         `cbor:"1,keyasint"`
	From  directory.Cursor `cbor:"2,keyasint"`
}

// Answer has the fields that go with the question.
type Answer struct {
	Rows       frozen.Rows          `cbor:"1,keyasint"`
	Cursor     directory.Cursor     `cbor:"2,keyasint"`
	Changed    store.ChangedRows    `cbor:"3,keyasint"`
	Checksum   []byte               `cbor:"4,keyasint,omitempty"`
	Totals     []frozen.Total       `cbor:"5,keyasint,omitempty"`
	MoreTotals bool                 `cbor:"6,keyasint,omitempty"`
	Strays     []frozen.StrayVisits `cbor:"7,keyasint,omitempty"`
	Made       []frozen.Made        `cbor:"8,keyasint,omitempty"`
}

// AnswerFrom answers a question from a replica.
func (q Question) AnswerFrom(replica store.Reader) (Answer, error) {
	var answer Answer
	var err error
	switch {
	case q.NextRows != nil:
		answer.Rows, answer.Cursor, err = replica.NextRows(q.NextRows.Slots, q.NextRows.From)
	case q.NextKeys != nil:
		answer.Rows, answer.Cursor, err = replica.NextKeys(q.NextKeys.Slots, q.NextKeys.From)
	case q.Changes:
		answer.Changed, err = replica.ChangedRows()
	case q.Checksum != nil:
		answer.Checksum, err = checksumOfStored(replica, *q.Checksum)
	case q.TotalsAfter != nil:
		answer.Totals, answer.MoreTotals, err = replica.MovedTotals(*q.TotalsAfter)
	case q.StraysAfter != nil:
		answer.Strays, err = replica.StrayVisits(*q.StraysAfter)
	case q.MadeSince != nil:
		answer.Made, err = replica.MadeSince(*q.MadeSince)
	default:
		err = errors.New("the question is not one that this node knows")
	}
	return answer, err
}

func checksumOfStored(replica store.Reader, keys frozen.Rows) ([]byte, error) {
	stored, err := replica.MovingRows(keys.Table, keys.Keys)
	if err != nil {
		return nil, err
	}
	return stored.Checksum()
}

// stepTimeout outlasts an election.
const stepTimeout = 10 * time.Second

// send has a shard apply a command. It needs no client session, as the command is a numbered step, or is safe to repeat.
func send[R any](ctx context.Context, shards Shards, shard string, class cluster.Class, command fsm.Command[R]) (R, error) {
	var none R
	entry, err := fsm.Encode(fsm.Request{}, shards.Now(), command)
	if err != nil {
		return none, err
	}

	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	result, err := shards.Propose(ctx, shard, class, entry)
	if err != nil {
		return none, err
	}
	return fsm.DecodeResult[R](result)
}

func read(ctx context.Context, shards Shards, shard string, question Question) (Answer, error) {
	return shards.StartRead(ctx, shard, question)()
}
