package drill

import (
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
func (c *cargo) load() error {
	c.aliases = cargoAliases()
	for batch := range slices.Chunk(c.aliases, cargoBatch) {
		if err := c.createBatch(batch); err != nil {
			return err
		}
	}

	c.aliasByKey = map[string]string{}
	for number := range repeatedCreates {
		key := fmt.Sprint("repeated-", number)
		alias, err := c.createOnce(number%int(ThreeVoters), key)
		if err != nil {
			return err
		}
		c.aliasByKey[key] = alias
	}
	c.links = int64(len(c.aliases) + len(c.aliasByKey))
	return nil
}

// createBatch sends no idempotency key, whose records would double what each move has to carry. A link that is refused is
// missed by the first census.
func (c *cargo) createBatch(aliases []string) error {
	var links []client.NewLink
	for _, alias := range aliases {
		links = append(links, client.NewLink{CustomAlias: alias, OriginalURL: fixedTarget})
	}
	_, err := c.post(0, "links/batch", map[string]any{"links": links}, http.Header{})
	return err
}

// createOnce asks for a link with a random alias, and returns that.
func (c *cargo) createOnce(node int, idempotencyKey string) (string, error) {
	headers := http.Header{"Idempotency-Key": {idempotencyKey}}
	answer, err := c.post(node, "links", client.NewLink{OriginalURL: fixedTarget}, headers)
	if err != nil {
		return "", fmt.Errorf("the create %s: %w", idempotencyKey, err)
	}
	var made client.Link
	if err := json.Unmarshal([]byte(answer), &made); err != nil {
		return "", fmt.Errorf("read the answer to the create %s: %w", idempotencyKey, err)
	}
	return made.Alias, nil
}

// post calls a node's API as the admin, and gives the answer. The Go client would draw idempotency keys of its own.
func (c *cargo) post(node int, path string, request any, headers http.Header) (string, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	headers.Set("Authorization", "Bearer "+c.web.adminKey)
	headers.Set("Content-Type", "application/json")
	url := "http://" + c.web.nodes[node].address + "/api/v1/" + path

	reply := fetchWith(c.web.httpClient, http.MethodPost, url, string(body), headers)
	if reply.status != http.StatusOK && reply.status != http.StatusCreated {
		return "", fmt.Errorf("%s gave %d %s", nodeName(node), reply.status, reply.text)
	}
	return reply.text, nil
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
