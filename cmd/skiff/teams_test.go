package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

func TestTeamsAndRenamesSurviveAnExport(t *testing.T) {
	_, source := startSingleNode(t)
	source.succeed("team", "create", "crew")
	for _, alias := range []string{"a", "b"} {
		source.succeed("link", "create", testcluster.Target, "--alias", alias, "--team", "crew", "--members")
		source.succeed("link", "rename", alias, alias+"-later")
	}

	for _, name := range []string{"links.csv", "links.jsonl"} {
		source.succeed("export", name)
		to, destination := startSingleNode(t)
		destination.succeed("team", "create", "crew")
		to.MakeLink(testcluster.AdminKey, client.NewLink{CustomAlias: "b-later"})

		imported := destination.run("import", filepath.Join(source.folder, name))
		assert.Contains(t, imported.stderr, "earlier aliases: b-later")
		arrived, err := to.Client().Link(t.Context(), "a")
		require.NoError(t, err)
		assert.Equal(t, "a-later", arrived.Alias)
		assert.Equal(t, new("crew"), arrived.Team)
		assert.Equal(t, client.Members, arrived.Visibility)
	}
}

func TestAnEmptyFlagLiftsNoLimit(t *testing.T) {
	n, s := startSingleNode(t)
	n.MakeLink(testcluster.AdminKey, client.NewLink{CustomAlias: "kept"})

	assert.Contains(t, s.run("bulk", "delete", "--domain", "default", "--owner", "").stderr, "--owner is empty")
	assert.Contains(t, s.run("bulk", "delete", "--domain", "default", "--tag", "").stderr, "--tag is empty")
	assert.Contains(t, s.run("key", "create", "--scopes", "").stderr, "--scopes is empty")
	n.RequireServes("kept", testcluster.Target)
}
