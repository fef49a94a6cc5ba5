package drill

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/shard/slot"
)

const (
	// cargoBatch is the most links that one request may create.
	cargoBatch = 1000
	// repeatedCreates is so many that every move takes some of their links and idempotency records along.
	repeatedCreates = 24
)

// cargo is what a cluster is given before it grows, for the moves to carry. No client changes it.
type cargo struct {
	web *webTraffic

	// aliases has at least one link of every slot. So the shards' databases show where each slot is.
	aliases []string
	// aliasByKey has what the creates with an idempotency key have made.
	aliasByKey map[string]string
	// links counts both kinds.
	links int64
}

// cargoAliases gives as many aliases as there are slots, and then one for each slot that those have missed.
func cargoAliases() []string {
	var aliases []string
	var covered slot.Set
	for number := 0; covered != slot.All(); number++ {
		alias := fmt.Sprint("cargo-", number)
		itsSlot := slot.OfAlias(alias)
		if number < slot.Count || !covered.Has(itsSlot) {
			aliases = append(aliases, alias)
			covered.Add(itsSlot)
		}
	}
	return aliases
}

// load creates the links.
func (c *cargo) load(ctx context.Context) error {
	c.aliases = cargoAliases()
	for batch := range slices.Chunk(c.aliases, cargoBatch) {
		if err := c.createBatch(ctx, batch); err != nil {
			return err
		}
	}

	c.aliasByKey = map[string]string{}
	for number := range repeatedCreates {
		key := fmt.Sprint("repeated-", number)
		alias, err := c.createOnce(number%nodesPerShard, key)
		if err != nil {
			return err
		}
		c.aliasByKey[key] = alias
	}
	c.links = int64(len(c.aliases) + len(c.aliasByKey))
	return nil
}

func (c *cargo) createBatch(ctx context.Context, aliases []string) error {
	var links []client.NewLink
	for _, alias := range aliases {
		links = append(links, client.NewLink{CustomAlias: alias, OriginalURL: fixedTarget})
	}
	results, err := c.web.anyNode.CreateLinks(ctx, links)
	if err != nil {
		return err
	}
	for i, result := range results {
		if result.Error != nil {
			return fmt.Errorf("create %s: %w", aliases[i], result.Error)
		}
	}
	return nil
}

// createOnce asks for a link with a random alias, and returns that. The Go client can't, as it draws its own keys.
func (c *cargo) createOnce(node int, idempotencyKey string) (string, error) {
	headers := http.Header{}
	headers.Set("Authorization", "Bearer "+c.web.adminKey)
	headers.Set("Content-Type", "application/json")
	headers.Set("Idempotency-Key", idempotencyKey)
	url := "http://" + c.web.nodes[node].address + "/api/v1/links"
	body := fmt.Sprintf(`{"original_url": %q}`, fixedTarget)

	reply := fetchWith(c.web.httpClient, http.MethodPost, url, body, headers)
	if reply.status != http.StatusCreated {
		return "", fmt.Errorf("%s gave the create %s %d %s", nodeName(node), idempotencyKey, reply.status, reply.text)
	}
	var made client.Link
	if err := json.Unmarshal([]byte(reply.text), &made); err != nil {
		return "", fmt.Errorf("read the answer to the create %s: %w", idempotencyKey, err)
	}
	return made.Alias, nil
}

// requireSameRepeats repeats each create that had an idempotency key, through the nodes in turn.
func (c *cargo) requireSameRepeats(nodes []int) error {
	turn := 0
	for key, first := range c.aliasByKey {
		turn = (turn + 1) % len(nodes)
		repeated, err := c.createOnce(nodes[turn], key)
		if err != nil {
			return err
		}
		if repeated != first {
			return fmt.Errorf("the create %s made %s, and its repeat through %s got %s",
				key, first, nodeName(nodes[turn]), repeated)
		}
	}
	return nil
}

// aliasesIn gives that many of the links that a shard has.
func (c *cargo) aliasesIn(shard int, placement *Placement, count int) []string {
	elsewhere := func(alias string) bool { return placement.shardOf(alias) != shard }
	return slices.DeleteFunc(slices.Clone(c.aliases), elsewhere)[:count]
}
