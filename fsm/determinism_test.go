package fsm_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/visits/stats"
	"github.com/skiff/skiff/internal/webhook"
)

var (
	anyUserName = rapid.SampledFrom([]string{"admin", "ada", "bob"})
	anyTag      = rapid.SampledFrom([]string{"u", "v", "w"})
	anyDomain   = rapid.SampledFrom([]link.DomainID{link.DefaultDomain, link.DefaultDomain, 1, 2})
	anySpelling = rapid.SampledFrom([]string{"a", "A", "b"})
	anyRole     = rapid.SampledFrom([]account.Role{account.Viewer, account.Member, account.Editor, account.Admin})
	anyAction   = rapid.SampledFrom([]fsm.BulkAction{fsm.BulkEdit, fsm.BulkDelete, fsm.BulkRestore, fsm.BulkPurge})
)

// drawEntry gives a command of any kind, by anybody, about few enough links and users that commands meet. A user's key
// is their name.
func drawEntry(t *rapid.T, now link.Time, leader *replica) []byte {
	by := account.HashKey(anyUserName.Draw(t, "by"))
	about := anyUserName.Draw(t, "about")
	onDomain := anyDomain.Draw(t, "domain")
	alias := string(link.KeyOf(onDomain, anySpelling.Draw(t, "alias")))
	isLoose := rapid.Bool().Draw(t, "loose")
	owner := link.UserID(rapid.IntRange(1, 4).Draw(t, "owner"))
	tags := rapid.SliceOfNDistinct(anyTag, 0, 2, rapid.ID).Draw(t, "tags")
	expiry := now + link.Time(rapid.IntRange(1, 30).Draw(t, "life"))*second
	limit := rapid.Int64Range(0, 2).Draw(t, "limit")
	role := anyRole.Draw(t, "role")

	claim := member{id: owner, key: by}.claim(alias, expiry)
	claim.Tags = tags
	if limit == 0 {
		claim.Shared = true
	} else {
		claim.Special = &frozen.Rules{MaxVisits: limit}
	}
	displaced := plainClaim(alias, "u", expiry)
	displaced.Displaced = true
	displaced.FirstAlias = link.Key(aliases[0])
	raise, err := leader.RaiseEntry(fsm.Version)
	require.NoError(t, err)
	change := frozen.Change{Tags: &tags, ExpiresAt: &expiry, MaxVisits: &limit}
	visit := stats.Tally{
		Key:       link.Key(alias),
		CreatedAt: leader.link(alias).CreatedAt,
		Day:       link.Day(limit),
		Quarter:   link.Day(limit).FirstQuarter(),
		Visits:    1,
		Source:    &stats.Source{Referrer: about},
	}

	key := link.Key(alias)
	team := link.TeamID(limit)
	keeping := fsm.Keeping{Expired: keep, Deleted: keep}
	bulk := history.BulkID(anyTag.Draw(t, "bulk"))
	work := fsm.BulkWork{Action: anyAction.Draw(t, "action"), AddTags: tags}
	newAlias := anySpelling.Draw(t, "new alias")
	pointer := frozen.FromLink(link.PointerTo(leader.link(alias), newAlias, now))

	hook := webhook.Hook{ID: webhook.ID(about), Events: webhook.EventTypes}
	byProvider := fsm.SignInByProvider{
		Session: account.HashSession(about), EndsAt: expiry, Subject: newAlias, Name: about, Role: role, Teams: &tags,
	}
	connecting := byProvider
	connecting.OwnSignIn = &by

	return rapid.SampledFrom([][]byte{
		encode(t, noSession, now, create(claim)),
		encode(t, noSession, now, create(plainClaim(alias, "u", expiry))),
		encode(t, noSession, now, fsm.Edit{By: by, Alias: alias, Keep: keep, Change: change}),
		encode(t, noSession, now, fsm.Edit{By: by, Alias: alias, Keep: keep, Change: frozen.Change{Owner: &owner}}),
		encode(t, noSession, now, fsm.Delete{By: by, Aliases: []string{alias}}),
		encode(t, noSession, now, fsm.Use{Alias: alias, CreatedAt: visit.CreatedAt}),
		encode(t, noSession, now, fsm.Use{Alias: alias, CreatedAt: visit.CreatedAt, Checked: &claim.Link}),
		encode(t, noSession, now, create(displaced)),
		fsm.Restamp(raise, now),
		encode(t, noSession, now, fsm.AddDomain{By: by, Host: about, Settings: frozen.DomainSettings{LooseAliases: isLoose}}),
		encode(t, noSession, now, fsm.EditDomain{By: by, ID: onDomain, Change: frozen.DomainChange{LooseAliases: &isLoose}}),
		encode(t, noSession, now, fsm.RemoveDomain{By: by, ID: onDomain}),
		encode(t, noSession, now, fsm.Import{By: by, Rows: []fsm.Row{{Record: claim.Record}}, Keep: keep, Update: isLoose}),
		encode(t, noSession, now, fsm.Import{By: by, Rows: []fsm.Row{rowWithDays(claim.Record, limit)}, Keep: keep, Update: true}),
		encode(t, noSession, now, fsm.Backfill{Limit: 1}),
		encode(t, noSession, now, fsm.BackfillChecksums{Limit: 2}),
		encode(t, noSession, now, countOf(t, visit)),
		encode(t, noSession, now, fsm.Aggregate{Bytes: 40}),
		encode(t, noSession, now, fsm.RollUpVisits{Aliases: []link.Key{key}, Before: link.Day(limit), Pages: 1}),
		encode(t, noSession, now, fsm.RollUpSums{Before: link.Day(limit)}),
		encode(t, noSession, now, fsm.Sweep{Limit: 1}),
		encode(t, noSession, now, fsm.AddUser{By: by, User: frozen.User{Name: about, Role: role, Quota: 3}}),
		encode(t, noSession, now, fsm.EditUser{By: by, Name: about, Role: &role}),
		encode(t, noSession, now, fsm.RemoveUser{By: by, Name: about}),
		encode(t, noSession, now, fsm.AddKey{By: by, User: about, Key: frozen.Key{Hash: account.HashKey(about)}}),
		encode(t, noSession, now, fsm.AddTeam{By: by, Name: about, Members: []string{about}}),
		encode(t, noSession, now, fsm.EditTeam{By: by, Name: about, Joining: []string{"ada"}}),
		encode(t, noSession, now, fsm.RemoveTeam{By: by, Name: about}),
		encode(t, noSession, now, fsm.Edit{By: by, Alias: alias, Keep: keep, Change: frozen.Change{Team: &team}}),
		encode(t, noSession, now, fsm.Invite{By: by, Name: about, Invitation: account.HashInvitation(about), Until: expiry}),
		encode(t, noSession, now, fsm.AcceptInvitation{Invitation: account.HashInvitation(about), Password: "hash"}),
		encode(t, noSession, now, fsm.Delete{By: by, Aliases: []string{alias}, Purge: true}),
		encode(t, noSession, now, fsm.Restore{By: by, Alias: key, Change: limit, Keeping: keeping}),
		encode(t, noSession, now, fsm.Bulk{By: by, ID: bulk, Aliases: []link.Key{key}, Work: work, Keeping: keeping}),
		encode(t, noSession, now, fsm.UndoBulk{By: by, ID: "undo " + bulk, Aliases: []link.Key{key}, Undone: bulk, Keeping: keeping}),
		encode(t, noSession, now, fsm.Point{By: by, Pointer: pointer}),
		encode(t, noSession, now, fsm.Unpoint{Alias: key, CreatedAt: visit.CreatedAt}),
		encode(t, noSession, now, fsm.Repoint{Pointer: pointer}),
		encode(t, noSession, now, fsm.GiveUpDeleted{By: by, Alias: key, CreatedAt: now - second}),
		encode(t, noSession, now, fsm.Rename{By: by, Alias: key, CreatedAt: visit.CreatedAt, To: newAlias, Keep: keep}),
		encode(t, noSession, now, byProvider),
		encode(t, noSession, now, connecting),
		encode(t, noSession, now, fsm.SignInByProxy{Name: about, EndsAt: expiry}),
		encode(t, noSession, now, fsm.TakeLease{Duty: "duty", Holder: about, For: link.Lifetime(limit) * keep}),
		encode(t, noSession, now, fsm.WriteNote{Duty: "duty", Holder: about, Name: newAlias, Value: make([]byte, limit)}),
		encode(t, noSession, now, fsm.AddWebhook{By: adminKey, Hook: hook}),
		encode(t, noSession, now, fsm.EditWebhook{By: by, ID: hook.ID, Change: webhook.Change{Paused: &isLoose}}),
		encode(t, noSession, now, fsm.RemoveWebhook{By: by, ID: hook.ID}),
		encode(t, noSession, now, leader.deliverFirst(hook.ID, isLoose)),
	}).Draw(t, "entry")
}

// invariants has, for each rule of the database, a query that counts how often it is broken. A row of links
// without a URL is a pointer, which no total or index has.
var invariants = map[string]string{
	"the waiting events are counted": `
		SELECT count(*) FROM webhook_totals t
		WHERE (waiting, waiting_bytes) != (SELECT count(*), total(length(event)) FROM webhook_events WHERE hook = t.hook)`,
	"each expiry is that of a link": `
		SELECT count(*) FROM expiries WHERE id NOT IN (SELECT format('%016x', expires_at) || char(1) || alias FROM links)`,
	"the overall totals match the rows": `
		SELECT links != (SELECT count(*) FROM links WHERE url != '')
			OR visits != (SELECT total(visits) FROM visits)
			OR unfolded_bytes != (SELECT total(length(tallies)) FROM unfolded)
		FROM state`,
	"each user's totals match the rows": `
		SELECT count(*) FROM users u
		WHERE links != (SELECT count(*) FROM links WHERE owner = u.id)
			OR visits != (SELECT total(visits) FROM visits WHERE owner = u.id)`,
	"each row of visits matches its link and its days": `
		SELECT count(*) FROM visits v LEFT JOIN links l USING (alias)
		WHERE l.owner IS NOT v.owner
			OR l.created_at IS NOT v.created_at
			OR timeline IS NULL AND visits != day_visits + (SELECT total(visits) FROM visit_days WHERE alias = v.alias)`,
	"the visits that have no timeline are counted": `
		SELECT visits != (SELECT total(visits) FROM visits WHERE timeline IS NULL) FROM visit_backfill`,
	"each day has its row of visits, which has no timeline": `
		SELECT count(*) FROM visit_days WHERE alias NOT IN (SELECT alias FROM visits WHERE timeline IS NULL)`,
	// Each tag is one letter, and a line break stands between two.
	"the index of tags has as many as the links": `
		SELECT (SELECT count(*) FROM tagged) != (SELECT total((length(tags) + 1) / 2) FROM links)`,
	"each link that has an owner has one text, and no other link has": `
		SELECT (SELECT count(*) FROM links WHERE owner IS NOT NULL) != count(*) OR count(l.alias) != count(*)
		FROM link_texts t LEFT JOIN links l ON l.alias = t.alias AND l.created_at = t.created_at
			AND t.owner IN (l.owner, (SELECT heir FROM bequests WHERE owner = l.owner))
			AND t.text GLOB char(10) || lower(substr(l.alias, -1) || char(10) || l.url)
				|| iif(instr(t.text, l.url || char(10) || 'a') OR instr(t.text, l.url || char(10) || 'b'), '*', '') -- later aliases
				|| ifnull(char(10) || l.tags, '') || char(10)`,
	"each owner is a user, or has an owner transfer": `
		SELECT count(*) FROM links WHERE owner NOT IN (SELECT id FROM users UNION SELECT owner FROM bequests)`,
	"each link of a registered domain is listed and counted there": `
		SELECT (SELECT count(*) FROM links WHERE alias LIKE '/%' AND url != '') != count(*)
			OR count(*) != (SELECT total(links) FROM domains)
			OR count(*) != count(l.alias)
		FROM domain_links d LEFT JOIN links l ON l.alias = d.alias AND l.created_at = d.created_at
			AND d.domain IN (SELECT id FROM domains)`,
	"each loose alias has its link": `
		SELECT count(*) FROM loose_aliases WHERE alias NOT IN (SELECT alias FROM links) OR loose != lower(alias)`,
	"each entry in the index of teams has its link": `
		SELECT count(*) FROM team_links WHERE (alias, created_at) NOT IN (SELECT alias, created_at FROM links)`,
	"there is an admin": `
		SELECT count(*) = 0 FROM users WHERE role = 'admin'`,
}

func requireInvariants(t *rapid.T, path string) {
	db, err := sql.Open("sqlite3", path)
	require.NoError(t, err)
	defer db.Close()
	for rule, query := range invariants {
		var broken int
		require.NoError(t, db.QueryRow(query).Scan(&broken))
		require.Zero(t, broken, rule)
	}
}

// The leader applies each entry by itself, and the follower applies them all in one transaction.
func TestReplicasAgreeHoweverTheyBatchAndTotalsMatchTheRows(test *testing.T) {
	parent := test.TempDir()
	rapid.Check(test, func(t *rapid.T) {
		folder, err := os.MkdirTemp(parent, "")
		require.NoError(t, err)
		leader := openReplica(t, filepath.Join(folder, "leader.db"))
		defer leader.close()
		follower := openReplica(t, filepath.Join(folder, "follower.db"))
		defer follower.close()

		var log []fsm.Entry
		var leaderResults [][]byte
		commit := func(data []byte) {
			entry := fsm.Entry{Index: uint64(len(log) + 1), Data: data}
			log = append(log, entry)
			results, err := leader.Apply([]fsm.Entry{entry})
			require.NoError(t, err)
			leaderResults = append(leaderResults, results[0])
		}
		ada := frozen.User{Name: "ada", Role: account.Member, Quota: 9}
		adasKey := frozen.Key{Hash: account.HashKey("ada")}
		commit(encode(t, noSession, 0, fsm.Bootstrap{AdminKey: adminKey}))
		commit(encode(t, noSession, 0, fsm.AddUser{By: adminKey, User: ada}))
		commit(encode(t, noSession, 0, fsm.AddKey{By: adminKey, User: "ada", Key: adasKey}))
		for i := range 80 {
			now := link.Time(i) * second
			commit(drawEntry(t, now, leader))
			if i%8 == 0 {
				burst := drawOrdinaryCreate(t, now)
				burst.MaxPending = 3
				commit(encode(t, noSession, now, burst))
			}
		}
		// Most runs have done the first two on the way.
		raise, err := leader.RaiseEntry(fsm.Version)
		require.NoError(t, err)
		commit(raise)
		commit(encode(t, noSession, 0, fsm.Backfill{Limit: 100}))
		commit(encode(t, noSession, 0, fsm.MergeLinks{Limit: 100}))

		followerResults, err := follower.Apply(log)
		require.NoError(t, err)
		require.Equal(t, leaderResults, followerResults)
		require.Equal(t, leader.checksum(test), follower.checksum(test))
		requireInvariants(t, leader.path)
	})
}

func rowWithDays(record frozen.Record, visits int64) fsm.Row {
	record.Visits = 2 * visits
	return fsm.Row{Record: record, Days: []frozen.ImportedDay{{Day: 1, Visits: visits, Bots: 1}, {Day: link.Day(2 + visits), Visits: visits}}}
}
