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
// A result is one byte, a Refusal, and then, if the command ran, its value in CBOR.

// Version is the newest version of the commands that this build applies. A new kind or field needs a new version.
const Version = 1

const headerSize = 2 + 3*8

type kind uint8

// The numbers are stored in the log.
const (
	kindFound      kind = 1
	kindCreate     kind = 2
	kindImport     kind = 3
	kindSweep      kind = 4
	kindEdit       kind = 5
	kindDelete     kind = 6
	kindUse        kind = 7
	kindCount      kind = 8
	kindFold       kind = 9
	kindAddUser    kind = 10
	kindEditUser   kind = 11
	kindRemoveUser kind = 12
	kindAddKey     kind = 13
	kindRecoverKey kind = 14
	kindRemoveKey  kind = 15
	kindSignIn     kind = 16
	kindSignOut    kind = 17
)

var runners = map[kind]func(*application, []byte) ([]byte, error){
	kindFound:      runAs[Found],
	kindCreate:     runAs[Create],
	kindImport:     runAs[Import],
	kindSweep:      runAs[Sweep],
	kindEdit:       runAs[Edit],
	kindDelete:     runAs[Delete],
	kindUse:        runAs[Use],
	kindCount:      runAs[Count],
	kindFold:       runAs[Fold],
	kindAddUser:    runAs[AddUser],
	kindEditUser:   runAs[EditUser],
	kindRemoveUser: runAs[RemoveUser],
	kindAddKey:     runAs[AddKey],
	kindRecoverKey: runAs[RecoverKey],
	kindRemoveKey:  runAs[RemoveKey],
	kindSignIn:     runAs[SignIn],
	kindSignOut:    runAs[SignOut],
}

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

// strict refuses a field that this build does not know: ignoring it would make this replica differ.
var strict, _ = cbor.DecOptions{ExtraReturnErrors: cbor.ExtraDecErrorUnknownField}.DecMode()

// exact writes a nil list as an empty one. As null, an edit that clears a list would be read as leaving it alone.
var exact, _ = cbor.EncOptions{NilContainers: cbor.NilContainerAsEmpty}.EncMode()

// Encode makes a log entry. The command will run as if the time were now.
func Encode[R any](request Request, now link.Time, command Command[R]) ([]byte, error) {
	entry := []byte{Version, byte(command.kind())}
	for _, field := range []int64{request.Lane, request.Sequence, int64(now)} {
		entry = binary.BigEndian.AppendUint64(entry, uint64(field))
	}
	body, err := exact.Marshal(command)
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
	if run, known := runners[k]; known {
		return run(a, body)
	}
	return nil, fmt.Errorf("the command is of unknown kind %d", k)
}

func runAs[C Command[R], R any](a *application, body []byte) ([]byte, error) {
	var command C
	if err := strict.Unmarshal(body, &command); err != nil {
		return nil, fmt.Errorf("decode command: %w", err)
	}
	value, err := command.apply(a)
	if refusal, err := asRefusal(err); err != nil || refusal != 0 {
		return []byte{byte(refusal)}, err
	}
	encoded, err := cbor.Marshal(value)
	return append([]byte{0}, encoded...), errors.Join(err, a.tx.SettleTotals())
}

// DecodeResult reads what Apply returned for a Command[R].
func DecodeResult[R any](result []byte) (value R, err error) {
	if len(result) == 0 {
		return value, errors.New("the result is empty")
	}
	if err = Refusal(result[0]).Err(); err == nil {
		err = cbor.Unmarshal(result[1:], &value)
	}
	return value, err
}
