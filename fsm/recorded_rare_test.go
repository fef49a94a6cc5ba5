package fsm_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/store"
)

// recordRareCommands records those that seldom succeed at random, or that need shards. Each must succeed.
func recordRareCommands(t *testing.T, r *replica, record func(entry []byte) []byte) {
	by := account.HashKey("rare")
	invitation := account.HashInvitation("rare")
	id := []byte("an idempotency key")

	mustRecord(t, record, fsm.RecoverKey{Hash: by})
	user := mustRecord(t, record, fsm.AddUser{By: by, User: frozen.User{Name: "rare", Role: account.Member, Quota: 5}})
	mustRecord(t, record, fsm.Invite{By: by, Name: "rare", Invitation: invitation, Until: link.Never})
	mustRecord(t, record, fsm.AcceptInvitation{Invitation: invitation, Password: "hash"})
	added := mustRecord(t, record, fsm.AddDomain{By: by, Host: "rare"})

	mustRecord(t, record, fsm.FoundShard{Name: "two", Founder: directory.Member{ID: "node2"}, Family: "family"})
	mustRecord(t, record, fsm.AnnounceShard{Holding: *r.Holding(), Members: []directory.Member{{ID: "node1"}}})
	mustRecord(t, record, fsm.CloseDomain{By: by, ID: added.ID, Closed: true})
	mustRecord(t, record, fsm.Bind{ID: id, Digest: []byte("digest"), FirstKeys: []link.Key{"first"}})
	mustRecord(t, record, fsm.Unbind{ID: id, Digest: []byte("digest")})
	payment := mustRecord(t, record, fsm.Charge{User: user.ID, Links: 2})
	mustRecord(t, record, fsm.Refund{Unused: payment})
	mustRecord(t, record, fsm.Displace{Claim: plainClaim("first", "u", link.Never), To: "second"})

	// Only another shard than main takes this one. Its refusal is recorded, so that its encoding stays as it is.
	record(encode(t, noSession, recordedEntries*second, fsm.HandOverMade{User: user.ID, Links: 1}))

	recordGivingUp(t, r, record, by)
	recordDisturbedMoves(t, record)
}

func recordGivingUp(t *testing.T, r *replica, record func(entry []byte) []byte, by account.KeyHash) {
	const alias = "given-up"
	mustRecord(t, record, create(plainClaim(alias, "u", link.Never)))
	createdAt := r.record(alias).CreatedAt
	mustRecord(t, record, fsm.Delete{By: by, Aliases: []string{alias}})
	mustRecord(t, record, fsm.GiveUpDeleted{By: by, Alias: alias, CreatedAt: createdAt})
}

// recordDisturbedMoves sends all slots away, with a change and a freeze that runs out. It then begins to take them back.
func recordDisturbedMoves(t *testing.T, record func(entry []byte) []byte) {
	var steps uint64
	nextStep := func() fsm.Stepped {
		steps++
		return fsm.Stepped{Step: directory.Step{Epoch: 1, Number: steps}}
	}

	away := directory.Move{ID: 1, From: directory.Main, To: "two", Slots: slot.All()}
	mustRecord(t, record, fsm.BeginMove{Stepped: nextStep(), Move: away})
	const alias = "made-meanwhile"
	mustRecord(t, record, create(plainClaim(alias, "u", link.Never)))
	change := frozen.RowChange{Table: store.LinksTable, Key: []byte(alias), Count: 1}
	mustRecord(t, record, fsm.ForgetChanges{Stepped: nextStep(), Changes: []frozen.RowChange{change}, Batches: 1})

	firstFreeze := fsm.Freeze{Stepped: nextStep(), Limit: time.Second}
	mustRecord(t, record, firstFreeze)
	mustRecord(t, record, fsm.Thaw{FrozenBy: firstFreeze.Step})
	mustRecord(t, record, fsm.Freeze{Stepped: nextStep(), Limit: 2 * time.Second})
	mustRecord(t, record, fsm.Release{Stepped: nextStep(), Regardless: true, Batches: 1})
	mustRecord(t, record, fsm.EndMove{Stepped: nextStep()})

	back := directory.Move{ID: 2, From: "two", To: directory.Main, Slots: slot.All()}
	mustRecord(t, record, fsm.BeginMove{Stepped: nextStep(), Move: back})
	keys := frozen.Rows{Table: store.LinksTable, Keys: [][]byte{[]byte(alias)}}
	mustRecord(t, record, fsm.RestartCopy{Stepped: nextStep(), Keys: keys, Batches: new(uint64(1))})
}

func mustRecord[R any](t *testing.T, record func(entry []byte) []byte, command fsm.Command[R]) R {
	result, err := fsm.DecodeResult[R](record(encode(t, noSession, recordedEntries*second, command)))
	require.NoError(t, err, "%T", command)
	return result
}
