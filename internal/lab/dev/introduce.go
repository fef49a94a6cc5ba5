package dev

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node/datadir"
)

const exampleURL = "https://example.com/"

// introduce shows the nodes, how to sign in, and some commands to try.
func (n *narrator) introduce() {
	address := n.options.failoverAddress()
	size := "three nodes"
	if n.hasShards() {
		size = fmt.Sprintf("%d shards of three nodes", len(n.cluster.shards))
	}
	n.say("Skiff is up: %s behind http://%s, with their data and logs in %s.\n", size, address, n.options.Data)
	n.listNodes()

	n.say("\nThe dashboard is http://%s/-/", address)
	if n.options.AdminKey == "" {
		n.say("Sign in with the API key %s", n.cluster.adminKey)
	} else {
		// A key that the user gave may be a real one, so it is not printed.
		n.say("Sign in with the key in SKIFF_ADMIN_KEY")
	}

	alias := link.HashAlias(exampleURL, 0)
	n.say("\nIn another terminal, in this folder:\n")
	n.say("  # Shorten a URL on one node, and look it up on another.")
	n.say("  curl -d %s http://%s/", exampleURL, n.cluster.nodes[0].Plain)
	n.say("  curl http://%s/%s\n", n.cluster.nodes[1].Plain, alias)
	n.say("  # Kill the leader%s. The short link still redirects.", n.ofShard(client.MainShard))
	n.say("  kill -9 %d", n.leaders[client.MainShard].Process.ID())
	n.say("  curl -i http://%s/%s", address, alias)
	n.say("  %s\n", statusCommand(n.options.Data))
	n.say("Enter restarts dead nodes. Ctrl-C stops all.")
}

func (n *narrator) listNodes() {
	table := tabwriter.NewWriter(n.options.Output, 0, 0, 2, ' ', 0)
	for _, node := range n.cluster.nodes {
		role := "follower"
		if node == n.leaders[node.Shard] {
			role = "leader"
		}
		role += n.ofShard(node.Shard)
		_, _ = fmt.Fprintf(table, "  %s\t%s\tweb http://%s\tplain http://%s\tprocess %d\n",
			node.ID, role, node.Web, node.Plain, node.Process.ID())
	}
	_ = table.Flush()
}

// statusCommand is what the user types to see the status of the cluster in that folder.
func statusCommand(data datadir.Dir) string {
	command := invocation() + " cluster status"
	if data != datadir.Dev {
		command += " --data " + shellQuote(string(data))
	}
	return command
}

// invocation is how the user ran this program.
func invocation() string {
	program := os.Args[0]
	if strings.Contains(program, string(filepath.Separator)+"go-build") {
		return "go run ./cmd/skiff"
	}
	return shellQuote(program)
}

// shellQuote makes the text one word for a shell. It adds quotes only if they are needed.
func shellQuote(text string) string {
	const safeCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"
	if strings.Trim(text, safeCharacters) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
