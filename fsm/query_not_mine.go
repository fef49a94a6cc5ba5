package fsm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"
)

// NotMineError comes with the answers of Ask and AskForPaths, if the shard does not own some of the links. The other
// answers are good, so that one link on its way to another shard holds up nobody else's.
type NotMineError struct {
	Positions []int
}

func (NotMineError) Error() string { return ErrNotMine.Error() }
func (NotMineError) Unwrap() error { return ErrNotMine }

// IsNotMineAt reports whether an error says that the answer at a position is missing for that reason.
func IsNotMineAt(err error, position int) bool {
	notMine, found := errors.AsType[NotMineError](err)
	return found && slices.Contains(notMine.Positions, position)
}

// IsNotMine reports whether the result of a command is ErrNotMine.
func IsNotMine(result []byte) bool {
	return bytes.Equal(result, encodeRefusal(ErrNotMine))
}

// notMineMark begins an answer that lacks some positions. Those follow, and then the usual answer. That is a CBOR array,
// which never begins with this byte.
const notMineMark = "N"

func encodeAnswer[T any](answers []T, notMine []int) ([]byte, error) {
	encoded, err := cbor.Marshal(answers)
	if err != nil || len(notMine) == 0 {
		return encoded, err
	}
	positions, err := cbor.Marshal(notMine)
	if err != nil {
		return nil, err
	}
	return slices.Concat([]byte(notMineMark), positions, encoded), nil
}

// splitNotMine gives the usual answer, and a NotMineError if that lacks any positions.
func splitNotMine(answer []byte) ([]byte, error) {
	marked, isMarked := bytes.CutPrefix(answer, []byte(notMineMark))
	if !isMarked {
		return answer, nil
	}
	var notMine NotMineError
	rest, err := cbor.UnmarshalFirst(marked, &notMine.Positions)
	if err != nil {
		return nil, fmt.Errorf("decode answer: %w", err)
	}
	return rest, notMine
}
