package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

// succeedAsJSON runs a command with --json, and decodes its result.
func succeedAsJSON[T any](s shell, args ...string) T {
	s.t.Helper()
	printed := s.succeed(append(args, "--json")...)
	var result T
	require.NoError(s.t, json.Unmarshal([]byte(printed), &result))
	return result
}

func TestEverySettingOfADomainIsSetAndCleared(t *testing.T) {
	_, admin := startSingleNode(t)
	// This is a setting of `skiff serve`, and must not reach the flag of the same name.
	admin.variables = append(admin.variables, "SKIFF_ROOT_REDIRECT=https://stray.example/")

	created := succeedAsJSON[client.Domain](admin, "domain", "create", "Tea.Example",
		"--root-redirect", "https://example.com/root",
		"--not-found-redirect", "https://example.com/missing",
		"--expired-redirect", "https://example.com/expired",
		"--alias-length", "5", "--loose-aliases", "--fall-back", "--shared-links", "--dashboard")
	assert.Equal(t, client.Domain{
		Host:             "tea.example",
		RootRedirect:     new("https://example.com/root"),
		NotFoundRedirect: new("https://example.com/missing"),
		ExpiredRedirect:  new("https://example.com/expired"),
		LooseAliases:     true,
		FallBack:         true,
		AliasLength:      5,
		SharedLinks:      true,
		Dashboard:        true,
		HoldDeleted:      true,
		Teams:            []string{},
		CreationDate:     created.CreationDate,
	}, created)
	assert.Regexp(t, `default +0 +yes +-\ntea.example +0 +yes +https://example.com/root`, admin.succeed("domain", "list"))

	unchanged := succeedAsJSON[client.Domain](admin, "domain", "edit", "tea.example", "--alias-length", "5")
	assert.Equal(t, created, unchanged)

	admin.succeed("domain", "edit", "tea.example",
		"--root-redirect", "", "--not-found-redirect", "", "--expired-redirect", "", "--alias-length", "0",
		"--loose-aliases=false", "--fall-back=false", "--shared-links=false", "--dashboard=false", "--hold-deleted=false")
	cleared := succeedAsJSON[client.Domain](admin, "domain", "show", "tea.example")
	assert.Equal(t, client.Domain{Host: "tea.example", AliasLength: 8, Teams: []string{}, CreationDate: created.CreationDate}, cleared)
}

func TestLinkCommandsKeepToTheirDomain(t *testing.T) {
	_, admin := startSingleNode(t)
	admin.succeed("domain", "add", "tea.example")
	admin.succeed("link", "create", testcluster.Target, "--alias", "sale")
	admin.succeed("link", "create", "https://example.com/tea", "--alias", "sale", "--domain", "tea.example")

	assert.Regexp(t, `^DOMAIN +ALIAS.*\ntea.example +sale.*\ndefault +sale`, admin.succeed("link", "list"))
	onDefault := admin.succeed("link", "list", "--domain", "default")
	assert.True(t, strings.HasPrefix(onDefault, "ALIAS"), onDefault)

	edited := admin.succeed("link", "edit", "sale", "--domain", "tea.example", "--title", "Tea")
	assert.Regexp(t, `Domain +tea.example\nTitle +Tea`, edited)
	assert.NotRegexp(t, `Domain|Title`, admin.succeed("link", "show", "sale"))
	assert.Contains(t, admin.succeed("link", "try", "sale", "--domain", "tea.example"), "https://example.com/tea")

	admin.fail("still has links", "domain", "delete", "tea.example")
	admin.succeed("link", "delete", "sale", "--domain", "tea.example")
	admin.fail("no such link", "link", "stats", "sale", "--domain", "tea.example")
	admin.fail("no such link", "link", "qr", "sale", "sale.png", "--domain", "tea.example")
	admin.succeed("domain", "remove", "tea.example")
	admin.fail("not registered", "link", "show", "sale", "--domain", "tea.example")
	admin.succeed("link", "show", "sale")
}
