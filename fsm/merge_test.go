package fsm_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
)

// drawOrdinaryCreate gives one whose links may be stored as pending.
func drawOrdinaryCreate(t *rapid.T, now link.Time) fsm.Create {
	var claims []fsm.Claim
	for range rapid.IntRange(1, 3).Draw(t, "claims") {
		alias := string(link.KeyOf(anyDomain.Draw(t, "domain"), anySpelling.Draw(t, "alias")))
		expiry := now + link.Time(rapid.IntRange(1, 9).Draw(t, "life"))*second
		claim := rapid.SampledFrom([]fsm.Claim{
			plainClaim(alias, "u", expiry),
			member{id: 1, key: adminKey}.claim(alias, expiry),
			member{id: 2, key: account.HashKey("ada")}.claim(alias, expiry),
		}).Draw(t, "claim")
		claims = append(claims, claim)
	}
	return create(claims...)
}

func isSweep(t *rapid.T, entry []byte) bool {
	const kindOffset = 1
	return entry[kindOffset] == encode(t, noSession, 0, fsm.Sweep{})[kindOffset]
}

// One replica stores its new links as pending, and the other never does.
func TestPendingLinksAreLinksLikeAnyOther(test *testing.T) {
	parent := test.TempDir()
	rapid.Check(test, func(t *rapid.T) {
		folder, err := os.MkdirTemp(parent, "")
		require.NoError(t, err)
		direct := openReplica(t, filepath.Join(folder, "direct.db"))
		defer direct.close()
		bursting := openReplica(t, filepath.Join(folder, "bursting.db"))
		defer bursting.close()

		apply := func(r *replica, entry []byte) [][]byte {
			results, err := r.Apply([]fsm.Entry{{Index: r.AppliedIndex() + 1, Data: entry}})
			require.NoError(t, err)
			return results
		}
		onBoth := func(entry []byte) { require.Equal(t, apply(direct, entry), apply(bursting, entry)) }
		mergeAll := encode(t, noSession, 0, fsm.MergeLinks{Limit: 100})

		onBoth(encode(t, noSession, 0, fsm.Bootstrap{AdminKey: adminKey}))
		raise, err := direct.RaiseEntry(fsm.Version)
		require.NoError(t, err)
		onBoth(raise)
		onBoth(encode(t, noSession, 0, fsm.AddUser{By: adminKey, User: frozen.User{Name: "ada", Role: account.Member, Quota: 9}}))
		onBoth(encode(t, noSession, 0, fsm.AddKey{By: adminKey, User: "ada", Key: frozen.Key{Hash: account.HashKey("ada")}}))

		for i := range 25 {
			now := link.Time(i) * second
			command := drawOrdinaryCreate(t, now)
			want := apply(direct, encode(t, noSession, now, command))
			command.MaxPending = 4
			require.Equal(t, want, apply(bursting, encode(t, noSession, now, command)))
			require.LessOrEqual(t, bursting.db.PendingLinks(), command.MaxPending)
			requireSameLists(t, direct, bursting, now)

			entry := drawEntry(t, now, direct)
			if isSweep(t, entry) {
				onBoth(mergeAll) // A pending link is swept later.
			}
			onBoth(entry)
		}
		onBoth(mergeAll)
		require.Equal(t, direct.checksum(test), bursting.checksum(test))
	})
}

func requireSameLists(t *rapid.T, a, b *replica, now link.Time) {
	filters := []store.Filter{{}, {Owner: 2}, {Text: "u"}, {Domain: new(link.DomainID(1))}, {State: link.Deleted}, {State: link.Expired}}
	for _, filter := range filters {
		filter.Now = now
		want, err := a.db.List(t.Context(), filter, store.Bookmark{}, 100)
		require.NoError(t, err)
		got, err := b.db.List(t.Context(), filter, store.Bookmark{}, 100)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestClaimsOfOneEntryShareTheirMakersQuota(t *testing.T) {
	r := newReplica(t)
	ada := r.addUser("ada", account.Member, 2)
	withOtherKey := member{id: ada.id, key: account.HashKey("other")}
	run(r, noSession, 0, fsm.AddKey{By: adminKey, User: "ada", Key: frozen.Key{Hash: withOtherKey.key}})

	results := run(r, noSession, 0, create(ada.claim("a", link.Never), withOtherKey.claim("b", link.Never), ada.claim("c", link.Never)))
	require.NoError(t, results[1].Refusal.Err())
	require.Equal(t, fsm.ErrOverQuota, results[2].Refusal)
	require.EqualValues(t, 2, r.user(ada.id).Made)
}
