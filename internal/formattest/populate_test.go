package formattest

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/lab/outside"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/visits"
	"github.com/skiff/skiff/internal/visits/stats"
)

// makeEveryKind puts every kind of command into the log, and every kind of row into the database. The names that it
// chooses start with the prefix. It returns how many links there are afterwards.
func makeEveryKind(t *testing.T, n *testcluster.Node, prefix string, provider *outside.Provider) int {
	adasKey := makeAccounts(t, n, prefix)
	company{t: t, node: n, admin: n.Client(), prefix: prefix}.makeEveryKind(provider)
	makeLinks(t, n, prefix, adasKey)
	links := int(n.Metric("skiff_links_stored"))

	// This link expires at once, which gets the sweeper's command into the log.
	brief := client.ImportLink{
		Alias:       prefix + "brief",
		OriginalURL: testcluster.Target,
		ExpireDate:  time.Now().Add(time.Second),
	}
	importLinks(t, n, client.ImportRequest{Source: client.FromDataset, Links: []client.ImportLink{brief}})

	const firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	n.Visit(prefix + "twice")
	n.Visit(prefix+"café", "Referer", "https://news.example/", "User-Agent", firefox)
	n.Visit(prefix+"café", "User-Agent", "Googlebot/2.1")
	awaitRest(n, links)
	return links
}

// makeAccounts leaves the users ada and ed, with keys and sign-ins.
func makeAccounts(t *testing.T, n *testcluster.Node, prefix string) (adasKey string) {
	ctx := t.Context()
	admin := n.Client()
	ada := prefix + "ada"
	ed := prefix + "ed"

	adasKey = n.AddUser(client.NewUser{
		Name:        ada,
		Email:       "ada@example.com",
		Password:    password,
		QuotaPerDay: new(int64(50)),
	})
	n.AddUser(client.NewUser{Name: ed})
	_, err := admin.EditUser(ctx, ed, client.UserChange{Role: client.Set(client.RoleEditor)})
	require.NoError(t, err)

	_, err = admin.CreateKey(ctx, client.NewKey{User: ed, Name: "slow", RatePerSecond: 2.5})
	require.NoError(t, err)
	recovered, err := admin.RecoverKey(ctx)
	require.NoError(t, err)
	require.NoError(t, admin.DeleteKey(ctx, recovered.ID))

	n.AddUser(client.NewUser{Name: prefix + "gone"})
	require.NoError(t, admin.DeleteUser(ctx, prefix+"gone"))

	// A sign-in by password and one by key stay, and a third is ended.
	signIn(t, n, ada)
	status, _ := postForm(t, n, "-/sign-in", url.Values{"key": {adasKey}})
	require.Equal(t, http.StatusSeeOther, status)
	cookie := signIn(t, n, ada)
	status, _ = postForm(t, n, "-/sign-out", nil, "Cookie", cookie)
	require.Equal(t, http.StatusSeeOther, status)
	return adasKey
}

func makeLinks(t *testing.T, n *testcluster.Node, prefix, adasKey string) {
	ctx := t.Context()
	admin := n.Client()

	adasLinks := []client.NewLink{
		{
			CustomAlias:    prefix + "café",
			Title:          `=Café, "menu"`,
			ExpireDate:     client.Null[client.Date](),
			RedirectStatus: http.StatusPermanentRedirect,
			ForwardQuery:   true,
		},
		{CustomAlias: prefix + "private", Visibility: client.Private, AllowedUsers: []string{prefix + "ed"}},
		{CustomAlias: prefix + "password", Password: password},
		{CustomAlias: prefix + "twice", MaxVisits: 2},
		{CustomAlias: prefix + "deleted"},
		{Strategy: client.Hash, UserName: prefix},
		{Strategy: client.UUID},
	}
	for _, l := range adasLinks {
		n.MakeLink(adasKey, l)
	}

	batch := []client.NewLink{{OriginalURL: "https://bücher.example/?a=1#b"}, {OriginalURL: testcluster.Target}}
	_, err := admin.CreateLinks(ctx, batch)
	require.NoError(t, err)
	_, err = admin.EditLink(ctx, prefix+"café", client.LinkChange{Tags: client.Set([]string{"print", "spring sale"})})
	require.NoError(t, err)
	require.NoError(t, admin.DeleteLink(ctx, prefix+"deleted"))

	expired := client.ImportLink{
		Alias:        prefix + "expired",
		OriginalURL:  testcluster.Target,
		Owner:        prefix + "ada",
		Visits:       40,
		CreationDate: time.Date(2020, 2, 29, 12, 0, 0, 0, time.UTC),
		ExpireDate:   time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	importLinks(t, n, client.ImportRequest{Source: client.FromExport, Links: []client.ImportLink{expired}})
}

func importLinks(t *testing.T, n *testcluster.Node, request client.ImportRequest) {
	t.Helper()
	_, err := n.Client().Import(t.Context(), request)
	require.NoError(t, err)
}

// burstLinks is enough for a burst, whose links are pending at first.
const burstLinks = 24

// backUpWithWorkWaiting makes a backup in which visits and the links of a burst are still pending, and a removed user's links
// are neither all transferred nor swept.
func backUpWithWorkWaiting(t *testing.T, c *testcluster.Cluster) []byte {
	n := c.Nodes[0]
	// This gives the link a visit on an earlier day.
	stopWithUnsent(t, n, "a-café", time.Now().AddDate(0, 0, -2))
	n.Settings.KeepExpired = link.Lifetime(time.Second)
	n.Start()
	c.Settle()

	// The user has one link more than their removal transfers at once.
	n.AddUser(client.NewUser{Name: "leaver"})
	many := make([]client.ImportLink, 1001)
	for i := range many {
		many[i] = client.ImportLink{
			Alias:       fmt.Sprint("x", i),
			OriginalURL: "http://x.example",
			ExpireDate:  time.Now().Add(6 * time.Second),
		}
	}
	importLinks(t, n, client.ImportRequest{Owner: "leaver", Links: many})
	awaitRest(n, int(n.Metric("skiff_links_stored")))

	// A node sends its visits when it stops, and starts to aggregate, merge and sweep only a second after its next start.
	n.Visit("a-café")
	n.Stop()
	n.Start()
	require.NoError(t, n.Client().DeleteUser(t.Context(), "leaver"))
	var burst sync.WaitGroup
	for number := range burstLinks {
		burst.Go(func() { n.Shorten(fmt.Sprint(testcluster.Target, "/burst/", number)) })
	}
	burst.Wait()
	backup := backUp(t, n)

	n.Stop()
	timeless(&n.Settings)
	n.Start()
	return backup
}

func backUp(t *testing.T, n *testcluster.Node) []byte {
	var backup bytes.Buffer
	_, err := n.Client().Backup(t.Context(), &backup)
	require.NoError(t, err)
	return backup.Bytes()
}

// logWithoutQuorum refuses every entry.
type logWithoutQuorum struct {
	onPropose func()
}

func (l *logWithoutQuorum) Propose(context.Context, string, cluster.Class, []byte) ([]byte, error) {
	l.onPropose()
	return nil, cluster.ErrNoQuorum
}

func (*logWithoutQuorum) Names() []string { return []string{client.MainShard} }

func (*logWithoutQuorum) ShardOf(link.Key) string { return client.MainShard }

func (*logWithoutQuorum) IsMoving(link.Key) bool { return false }

func (*logWithoutQuorum) ClusterVersion() int { return fsm.GroupedTalliesVersion }

func (*logWithoutQuorum) Now() time.Time { return time.Now() }

// stopWithUnsent stops a node, and leaves a visit in its data folder, as a node without a quorum does.
//
// An entry that has been tried is dropped after some days, and fixtures are opened years later. So the visit must not
// be tried: it is queued behind a visit to a link that is gone.
func stopWithUnsent(t *testing.T, n *testcluster.Node, alias string, when time.Time) {
	stored, err := n.Client().Link(t.Context(), alias)
	require.NoError(t, err)
	visited := link.Link{Alias: alias, CreatedAt: link.At(stored.CreationDate)}
	n.Stop()

	ctx, stop := context.WithCancel(t.Context())
	log := &logWithoutQuorum{}
	recorder := visits.Open(n.Settings.Data.UnsentVisits(), log, prometheus.NewRegistry(), slog.Default())
	log.onPropose = func() {
		recorder.Count(visited, stats.Source{Country: "NZ"}, link.At(when))
		stop()
	}
	recorder.Count(link.Link{Alias: "gone"}, stats.Source{}, link.At(when))
	recorder.Run(ctx)
}
