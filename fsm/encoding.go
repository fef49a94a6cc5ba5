package fsm

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/skiff/skiff/internal/link"
)

// An entry is a fixed header and then the command in CBOR, with numbered fields:
//
//	version (1 byte), kind (1), lane (8), sequence (8), time (8)
//
// A result is one byte of status and then, if the command ran, its value in CBOR.

// Version is the newest version of the commands that this build applies. A new kind or field needs a new version.
const Version = 1

const headerSize = 2 + 3*8

type kind uint8

// The numbers are stored in the log.
const (
	kindFound  kind = 1
	kindCreate kind = 2
	kindImport kind = 3
	kindSweep  kind = 4
)

// Command is a change to the replicated state, with a result of type R.
type Command[R any] interface {
	kind() kind
	apply(*application) (R, error)
}

// Request identifies one use of a command, so that a repeat gets the first result instead of running again.
//
// A lane is a random id whose holder sends one request at a time and numbers them. The state machine keeps each lane's
// newest result and refuses older requests, which takes no clock. The zero Request is for commands that are safe to
// repeat.
type Request struct {
	Lane     int64
	Sequence int64
}

// Refusals that every replica reaches alike. The command has changed nothing.
var (
	ErrSuperseded = errors.New("the request was given up by its sender")
	ErrKeyRefused = errors.New("the key is not valid")
)

// statuses gives each status byte its meaning.
var statuses = [...]error{0: nil, 1: ErrSuperseded, 2: ErrKeyRefused}

// strict refuses a field that this build does not know: ignoring it would make this replica differ.
var strict, _ = cbor.DecOptions{ExtraReturnErrors: cbor.ExtraDecErrorUnknownField}.DecMode()

// Encode makes a log entry. The command will run as if the time were now.
func Encode[R any](request Request, now link.Time, command Command[R]) ([]byte, error) {
	entry := []byte{Version, byte(command.kind())}
	for _, field := range []int64{request.Lane, request.Sequence, int64(now)} {
		entry = binary.BigEndian.AppendUint64(entry, uint64(field))
	}
	body, err := cbor.Marshal(command)
	return append(entry, body...), err
}

// VersionOf is the version that a node must know to apply an entry.
func VersionOf(entry []byte) int {
	if len(entry) == 0 {
		return 0
	}
	return int(entry[0])
}

type header struct {
	kind    kind
	request Request
	now     link.Time
}

func decodeHeader(entry []byte) (h header, body []byte, err error) {
	if VersionOf(entry) > Version {
		return h, nil, fmt.Errorf("the command has version %d and this node knows up to %d: upgrade Skiff", entry[0], Version)
	}
	if len(entry) < headerSize {
		return h, nil, errors.New("the command is cut off")
	}
	field := func(n int) int64 { return int64(binary.BigEndian.Uint64(entry[2+8*n:])) }
	return header{kind(entry[1]), Request{field(0), field(1)}, link.Time(field(2))}, entry[headerSize:], nil
}

// run decodes and applies a command of any kind, and encodes its result.
func (a *application) run(k kind, body []byte) ([]byte, error) {
	switch k {
	case kindFound:
		return runAs[Found](a, body)
	case kindCreate:
		return runAs[Create](a, body)
	case kindImport:
		return runAs[Import](a, body)
	case kindSweep:
		return runAs[Sweep](a, body)
	}
	return nil, fmt.Errorf("the command is of unknown kind %d", k)
}

func runAs[C Command[R], R any](a *application, body []byte) ([]byte, error) {
	var command C
	if err := strict.Unmarshal(body, &command); err != nil {
		return nil, fmt.Errorf("decode command: %w", err)
	}
	value, err := command.apply(a)
	if err != nil {
		return encodeRefusal(err)
	}
	encoded, err := cbor.Marshal(value)
	return append([]byte{0}, encoded...), err
}

// encodeRefusal turns a refusal into a result. Any other error is this node's own, and is passed on.
func encodeRefusal(err error) ([]byte, error) {
	for status, refusal := range statuses {
		if errors.Is(err, refusal) {
			return []byte{byte(status)}, nil
		}
	}
	return nil, err
}

// DecodeResult reads what Apply returned for a Command[R].
func DecodeResult[R any](result []byte) (value R, err error) {
	if len(result) == 0 || int(result[0]) >= len(statuses) {
		return value, errors.New("the result has no known status")
	}
	if refusal := statuses[result[0]]; refusal != nil {
		return value, refusal
	}
	err = cbor.Unmarshal(result[1:], &value)
	return value, err
}
