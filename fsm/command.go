package fsm

import (
	"fmt"

	"github.com/skiff/skiff/internal/statemachine"
)

// Command is a change to the replicated state, with a result of type R.
//
// A command and its result are stored and sent, so they follow the rules of package frozen. A field of theirs that is
// named for an alias holds the text of a link.Key.
type Command[R any] interface {
	kind() kind
	// apply returns a Refusal if the command is not allowed, and must have changed nothing then.
	apply(*application) (R, error)
}

// versionedCommand is a command that may need more than the first cluster version.
type versionedCommand interface {
	// neededVersion is the lowest cluster version that knows the command and all the fields that are set in it.
	neededVersion() int
}

// nestingCommand is a command that carries encoded data, which is only decoded after the command has been applied.
type nestingCommand interface {
	checkNested() error
}

// kind says which command an entry holds.
type kind uint8

// The numbers are stored in the log, so none ever gets another meaning.
const (
	kindBootstrap    kind = 1
	kindCreate       kind = 2
	kindImport       kind = 3
	kindSweep        kind = 4
	kindEdit         kind = 5
	kindDelete       kind = 6
	kindUse          kind = 7
	kindCount        kind = 8
	kindAggregate    kind = 9
	kindAddUser      kind = 10
	kindEditUser     kind = 11
	kindRemoveUser   kind = 12
	kindAddKey       kind = 13
	kindRecoverKey   kind = 14
	kindRemoveKey    kind = 15
	kindSignIn       kind = 16
	kindSignOut      kind = 17
	kindRaiseVersion kind = 18
	kindBackfill     kind = 19
	kindAddDomain    kind = 20
	kindEditDomain   kind = 21
	kindRemoveDomain kind = 22

	kindFoundShard       kind = 23
	kindBecomeShard      kind = 24
	kindAnnounceShard    kind = 25
	kindCopyCatalogue    kind = 26
	kindRebalance        kind = 27
	kindDriveMoves       kind = 28
	kindPublishMove      kind = 29
	kindFinishMove       kind = 30
	kindHoldMoves        kind = 31
	kindFence            kind = 32
	kindBeginMove        kind = 33
	kindPutRows          kind = 34
	kindForgetChanges    kind = 35
	kindFreeze           kind = 36
	kindThaw             kind = 37
	kindNoteTotals       kind = 38
	kindRelease          kind = 39
	kindOwn              kind = 40
	kindFlushVisits      kind = 41
	kindAdoptVisits      kind = 42
	kindDeleteRows       kind = 43
	kindEndMove          kind = 44
	kindPointToDisplaced kind = 45
	kindDisplace         kind = 46
	kindBind             kind = 47
	kindUnbind           kind = 48
	kindCharge           kind = 49
	kindRefund           kind = 50
	kindHandOverMade     kind = 51
	kindCloseDomain      kind = 52
	kindRestartCopy      kind = 53

	kindAddTeam          kind = 54
	kindEditTeam         kind = 55
	kindRemoveTeam       kind = 56
	kindInvite           kind = 57
	kindAcceptInvitation kind = 58
	kindRestore          kind = 59
	kindPoint            kind = 60
	kindUnpoint          kind = 61
	kindRename           kind = 62
	kindBulk             kind = 63
	kindUndoBulk         kind = 64
	kindRepoint          kind = 65
	kindGiveUpDeleted    kind = 66

	kindRollUpVisits kind = 67
	kindRollUpSums   kind = 68

	kindSignInByProvider kind = 69
	kindSignInByProxy    kind = 70
	kindTakeLease        kind = 71
	kindWriteNote        kind = 72
	kindAddWebhook       kind = 73
	kindEditWebhook      kind = 74
	kindRemoveWebhook    kind = 75
	kindRecordDeliveries kind = 76

	kindMergeLinks        kind = 77
	kindBackfillChecksums kind = 78
)

// decoders has the type of each kind of command.
var decoders = map[kind]func(body []byte) (decodedCommand, error){
	kindBootstrap:    decodeAs[Bootstrap],
	kindCreate:       decodeAs[Create],
	kindImport:       decodeAs[Import],
	kindSweep:        decodeAs[Sweep],
	kindEdit:         decodeAs[Edit],
	kindDelete:       decodeAs[Delete],
	kindUse:          decodeAs[Use],
	kindCount:        decodeAs[Count],
	kindAggregate:    decodeAs[Aggregate],
	kindAddUser:      decodeAs[AddUser],
	kindEditUser:     decodeAs[EditUser],
	kindRemoveUser:   decodeAs[RemoveUser],
	kindAddKey:       decodeAs[AddKey],
	kindRecoverKey:   decodeAs[RecoverKey],
	kindRemoveKey:    decodeAs[RemoveKey],
	kindSignIn:       decodeAs[SignIn],
	kindSignOut:      decodeAs[SignOut],
	kindRaiseVersion: decodeAs[raiseVersion],
	kindBackfill:     decodeAs[Backfill],
	kindAddDomain:    decodeAs[AddDomain],
	kindEditDomain:   decodeAs[EditDomain],
	kindRemoveDomain: decodeAs[RemoveDomain],

	kindFoundShard:       decodeAs[FoundShard],
	kindBecomeShard:      decodeAs[BecomeShard],
	kindAnnounceShard:    decodeAs[AnnounceShard],
	kindCopyCatalogue:    decodeAs[CopyCatalogue],
	kindRebalance:        decodeAs[Rebalance],
	kindDriveMoves:       decodeAs[DriveMoves],
	kindPublishMove:      decodeAs[PublishMove],
	kindFinishMove:       decodeAs[FinishMove],
	kindHoldMoves:        decodeAs[HoldMoves],
	kindFence:            decodeAs[Fence],
	kindBeginMove:        decodeAs[BeginMove],
	kindPutRows:          decodeAs[PutRows],
	kindForgetChanges:    decodeAs[ForgetChanges],
	kindFreeze:           decodeAs[Freeze],
	kindThaw:             decodeAs[Thaw],
	kindNoteTotals:       decodeAs[NoteTotals],
	kindRelease:          decodeAs[Release],
	kindOwn:              decodeAs[Own],
	kindFlushVisits:      decodeAs[FlushVisits],
	kindAdoptVisits:      decodeAs[AdoptVisits],
	kindDeleteRows:       decodeAs[DeleteRows],
	kindEndMove:          decodeAs[EndMove],
	kindPointToDisplaced: decodeAs[PointToDisplaced],
	kindDisplace:         decodeAs[Displace],
	kindBind:             decodeAs[Bind],
	kindUnbind:           decodeAs[Unbind],
	kindCharge:           decodeAs[Charge],
	kindRefund:           decodeAs[Refund],
	kindHandOverMade:     decodeAs[HandOverMade],
	kindCloseDomain:      decodeAs[CloseDomain],
	kindRestartCopy:      decodeAs[RestartCopy],

	kindAddTeam:          decodeAs[AddTeam],
	kindEditTeam:         decodeAs[EditTeam],
	kindRemoveTeam:       decodeAs[RemoveTeam],
	kindInvite:           decodeAs[Invite],
	kindAcceptInvitation: decodeAs[AcceptInvitation],
	kindRestore:          decodeAs[Restore],
	kindPoint:            decodeAs[Point],
	kindUnpoint:          decodeAs[Unpoint],
	kindRename:           decodeAs[Rename],
	kindBulk:             decodeAs[Bulk],
	kindUndoBulk:         decodeAs[UndoBulk],
	kindRepoint:          decodeAs[Repoint],
	kindGiveUpDeleted:    decodeAs[GiveUpDeleted],

	kindRollUpVisits: decodeAs[RollUpVisits],
	kindRollUpSums:   decodeAs[RollUpSums],

	kindSignInByProvider: decodeAs[SignInByProvider],
	kindSignInByProxy:    decodeAs[SignInByProxy],
	kindTakeLease:        decodeAs[TakeLease],
	kindWriteNote:        decodeAs[WriteNote],
	kindAddWebhook:       decodeAs[AddWebhook],
	kindEditWebhook:      decodeAs[EditWebhook],
	kindRemoveWebhook:    decodeAs[RemoveWebhook],
	kindRecordDeliveries: decodeAs[RecordDeliveries],

	kindMergeLinks:        decodeAs[MergeLinks],
	kindBackfillChecksums: decodeAs[BackfillChecksums],
}

// catalogueKinds are the commands that change the catalogue, which only the shard main takes.
var catalogueKinds = []kind{
	kindBootstrap, kindAddUser, kindEditUser, kindRemoveUser, kindAddKey, kindRecoverKey, kindRemoveKey, kindSignIn,
	kindSignOut, kindAddDomain, kindEditDomain, kindRemoveDomain, kindCloseDomain, kindCharge, kindRefund, kindFoundShard,
	kindAnnounceShard, kindRebalance, kindDriveMoves, kindPublishMove, kindFinishMove, kindHoldMoves, kindAddTeam,
	kindEditTeam, kindRemoveTeam, kindInvite, kindAcceptInvitation, kindSignInByProvider, kindSignInByProxy, kindTakeLease,
	kindWriteNote, kindAddWebhook, kindEditWebhook, kindRemoveWebhook,
}

// decodedCommand is a command of any kind. It hides the type of the result, which differs between kinds.
type decodedCommand interface {
	neededVersion() int
	checkNested() error
	// run applies the command, and encodes its result.
	run(*application) ([]byte, error)
}

func decodeAs[C Command[R], R any](body []byte) (decodedCommand, error) {
	var command C
	if err := strictDecoding.Unmarshal(body, &command); err != nil {
		return nil, fmt.Errorf("decode command: %w", err)
	}
	return typedCommand[R]{command: command}, nil
}

// typedCommand makes a decodedCommand of a Command.
type typedCommand[R any] struct {
	command Command[R]
}

func (c typedCommand[R]) neededVersion() int {
	return neededVersion(c.command)
}

func (c typedCommand[R]) checkNested() error {
	if nesting, nests := c.command.(nestingCommand); nests {
		return nesting.checkNested()
	}
	return nil
}

func (c typedCommand[R]) run(a *application) ([]byte, error) {
	value, err := c.command.apply(a)
	if err != nil {
		return nil, err
	}
	return encodeResult(value)
}

func neededVersion[R any](command Command[R]) int {
	if versioned, isVersioned := command.(versionedCommand); isVersioned {
		return versioned.neededVersion()
	}
	return statemachine.FirstVersion
}
