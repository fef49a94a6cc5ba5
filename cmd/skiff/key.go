package main

import (
	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

func newKeyCommand() *cobra.Command {
	r := &resource{}
	var asked client.NewKey
	create := subcommand(r, "create", "Make a key, and print it this once",
		func(s session) (client.Key, error) { return s.api.CreateKey(s, asked) }, showNewKey)
	create.Flags().StringVar(&asked.User, "user", "", "as an admin, make it for this `user`")
	create.Flags().StringVar(&asked.Name, "name", "", "`text` that says what it is for")
	create.Flags().Float64Var(&asked.RatePerSecond, "rate", 0, "as an admin, limit it to this many `requests` a second on each node")

	list := subcommand(r, "list", "List your keys, or as an admin everybody's", func(s session) (client.KeyPage, error) {
		all := client.KeyPage{Keys: []client.Key{}}
		for more := true; more; more = all.Next != "" {
			page, err := s.api.Keys(s, asked.User, all.Next)
			if err != nil {
				return all, err
			}
			all = client.KeyPage{Keys: append(all.Keys, page.Keys...), Next: page.Next}
		}
		return all, nil
	}, showKeys)
	list.Flags().StringVar(&asked.User, "user", "", "only the keys of this `user`")

	recovery := subcommand(r, "recover", "Make an admin key with the cluster secret: SKIFF_SECRET, or a node's --data",
		func(s session) (client.Key, error) { return s.api.RecoverKey(s) }, showNewKey)
	recovery.PreRun = func(*cobra.Command, []string) { r.needsSecret = true }
	revoke := removal(r, "revoke ID", "Revoke a key, on every node at once", "Revoked", (*client.Client).DeleteKey)
	revoke.Aliases = []string{"delete"}
	return r.group("key", "Make and revoke API keys", create, list, revoke, recovery)
}

// showNewKey leaves only the key on standard output, for KEY=$(skiff key create).
func showNewKey(command *cobra.Command, key client.Key) {
	tell(command, "Made key %s for %s. It is shown this once:", key.ID, key.User)
	result(command, "%s", key.Key)
}

func showKeys(command *cobra.Command, page client.KeyPage) {
	rows := [][]string{{"ID", "USER", "RATE", "CREATED", "NAME"}}
	for _, key := range page.Keys {
		rows = append(rows, []string{key.ID, key.User, numberOr(key.RatePerSecond, "any"), timeOr(&key.CreationDate, ""), key.Name})
	}
	table(command, rows)
}
