package fsm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/visits/stats"
)

func (r *replica) raiseVersion() {
	entry, err := r.RaiseEntry(fsm.Version)
	require.NoError(r.t, err)
	_, err = r.Apply([]fsm.Entry{{Index: r.AppliedIndex() + 1, Data: entry}})
	require.NoError(r.t, err)
}

func TestEntryIsStampedWithTheLowestVersionThatItNeeds(t *testing.T) {
	assert.Equal(t, 1, fsm.VersionOf(encode(t, noSession, 0, fsm.Sweep{})))
	assert.Equal(t, 1, fsm.VersionOf(encode(t, noSession, 0, fsm.Import{Update: true})))
	assert.Equal(t, 2, fsm.VersionOf(encode(t, noSession, 0, fsm.Import{Update: true, KeepRenewals: true})))

	visit := stats.Tally{Key: "a", Visits: 1}
	assert.Equal(t, 1, fsm.VersionOf(encode(t, noSession, 0, countOf(t, visit))))
	grouped, err := frozen.EncodeGroupedTallies([]stats.Tally{visit})
	require.NoError(t, err)
	assert.Equal(t, 2, fsm.VersionOf(encode(t, noSession, 0, fsm.Count{Buckets: []fsm.Bucket{{Tallies: grouped}}})))
}

func TestLaterCommandWaitsForTheClusterVersion(t *testing.T) {
	r := newReplica(t)
	command := fsm.Import{By: adminKey, KeepRenewals: true, Rows: oneRow()}
	_, err := try(r, noSession, 0, command)
	require.ErrorIs(t, err, fsm.ErrVersionTooLow)
	assert.Equal(t, 1, r.ClusterVersion())

	r.raiseVersion()
	r.raiseVersion()
	assert.Equal(t, fsm.Version, r.ClusterVersion())
	assert.Equal(t, []fsm.Outcome{fsm.Imported}, run(r, noSession, 0, command))
}

func TestCopyBringsItsClusterVersion(t *testing.T) {
	ahead := newReplica(t)
	behind := newReplica(t)
	ahead.raiseVersion()
	archive, err := ahead.Copy()
	require.NoError(t, err)
	defer archive.Close()
	require.NoError(t, behind.Install(archive, allowInstall))
	assert.Equal(t, fsm.Version, behind.ClusterVersion())
}

func TestCheckEntryFindsWhatWouldStopAReplica(t *testing.T) {
	r := newReplica(t)
	understamped := encode(t, noSession, 0, fsm.Import{KeepRenewals: true})
	understamped[0] = 1
	for cause, entry := range map[string][]byte{
		"is stamped with 1": understamped,
		"UTF-8":             encode(t, noSession, 0, fsm.Delete{Aliases: []string{"\xff"}}),
		"decode tallies":    encode(t, noSession, 0, fsm.Count{Buckets: []fsm.Bucket{{Tallies: []byte("junk")}}}),
		"upgrade Skiff":     {fsm.Version + 1},
	} {
		_, err := r.CheckEntry(entry)
		assert.ErrorContains(t, err, cause)
	}
}

func TestUpdateFromAnExportUndoesNoRenewal(t *testing.T) {
	const now = 100 * second
	expiring := func(at link.Time) frozen.Link { return frozen.Link{ExpiresAt: at} }
	limited := func(limit, used int64) frozen.Link {
		return frozen.Link{ExpiresAt: link.Never, Special: &frozen.Rules{MaxVisits: limit, Used: used}}
	}
	tests := map[string]struct {
		stored, exported frozen.Link
		want             fsm.Outcome
		wantLive         bool
	}{
		"renewed after it expired":  {expiring(now + second), expiring(now - second), fsm.Renewed, true},
		"renewed and expired again": {expiring(now - second), expiring(now - 2*second), fsm.Renewed, false},
		"still expired":             {expiring(now - second), expiring(now - second), fsm.Updated, false},
		"file has an earlier end":   {expiring(link.Never), expiring(now + second), fsm.Updated, true},
		"given more visits":         {limited(5, 1), limited(1, 1), fsm.Renewed, true},
		"limit taken off":           {expiring(link.Never), limited(1, 1), fsm.Renewed, true},
		"used past the old limit":   {limited(9, 5), limited(3, 0), fsm.Renewed, true},
		"file has a lower limit":    {limited(9, 1), limited(3, 0), fsm.Updated, true},
		"used up where it was":      {limited(1, 0), limited(1, 1), fsm.Updated, false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			r := newReplica(t)
			r.raiseVersion()
			ada := r.addUser("ada", account.Member, account.Unlimited)
			importing := func(l frozen.Link, url string) fsm.Import {
				l.Alias = "a"
				l.URL = url
				l.Owner = ada.id
				return fsm.Import{
					By: ada.key, Rows: []fsm.Row{{Record: frozen.Record{Link: l}}}, Keep: keep,
					Update: true, Renewable: true, KeepRenewals: true,
				}
			}
			require.Equal(t, []fsm.Outcome{fsm.Imported}, run(r, noSession, now, importing(test.stored, "stored")))
			before := r.link("a")

			outcome := run(r, noSession, now, importing(test.exported, "exported"))[0]
			assert.Equal(t, test.want, outcome&^fsm.Differs)
			assert.Equal(t, test.wantLive, r.link("a").LiveAt(now))
			if test.want == fsm.Renewed {
				assert.Equal(t, before, r.link("a"))
			}
		})
	}
}
