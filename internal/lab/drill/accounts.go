package drill

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skiff/skiff/client"
)

const (
	// revocationDelay slows the links between the nodes, so that an acknowledgement which came too early would show.
	revocationDelay = 20 * time.Millisecond

	racedQuota = 25
	// racersPerNode makes the racers many more than the quota.
	racersPerNode = 12
)

// trialKey is the key of a new user, with a client for each member.
type trialKey struct {
	id, user string
	apis     map[int]*client.Client
}

// newTrialKey gives a key that every member has been seen to accept. Its user may edit all links.
func newTrialKey(ctx context.Context, in *injector) (*trialKey, error) {
	key, err := newUserWithKey(ctx, in, client.NewUser{Role: client.RoleEditor})
	if err != nil {
		return nil, err
	}
	if err := key.requireStatus(ctx, in, http.StatusOK); err != nil {
		return nil, err
	}
	return key, nil
}

// newUserWithKey draws the user's name.
func newUserWithKey(ctx context.Context, in *injector, user client.NewUser) (*trialKey, error) {
	admin := in.traffic.web.nodes[in.pickNode()].api
	user.Name = strings.ToLower(rand.Text())
	if _, err := admin.CreateUser(ctx, user); err != nil {
		return nil, fmt.Errorf("create a user: %w", err)
	}
	made, err := admin.CreateKey(ctx, client.NewKey{User: user.Name})
	if err != nil {
		return nil, fmt.Errorf("create a key: %w", err)
	}

	key := &trialKey{id: made.ID, user: user.Name, apis: map[int]*client.Client{}}
	for _, node := range in.cluster.members() {
		api, err := client.New(client.Config{Servers: []string{in.cluster.Nodes[node].Web}, Key: made.Key})
		if err != nil {
			return nil, err
		}
		key.apis[node] = api
	}
	return key, nil
}

// requireStatus reads and edits a link of every shard through every member, all at once. Each call must get the status.
func (k *trialKey) requireStatus(ctx context.Context, in *injector, status int) error {
	require := func(what string, outcome error) error {
		if status != http.StatusOK {
			return requireRefusal(what, outcome, status)
		}
		if outcome != nil {
			return fmt.Errorf("%s: %w", what, outcome)
		}
		return nil
	}

	var calls errgroup.Group
	for shard := range in.cluster.shards {
		alias := in.mover.cargo.aliasesIn(shard, in.mover.placement, 1)[0]
		for node, api := range k.apis {
			where := fmt.Sprintf("in %s through %s", shardName(shard), nodeName(node))
			calls.Go(func() error {
				_, outcome := api.Link(ctx, alias)
				return require("the key's read "+where, outcome)
			})
			calls.Go(func() error {
				_, outcome := api.EditLink(ctx, alias, client.LinkChange{Title: client.Set(k.user)})
				return require("the key's edit "+where, outcome)
			})
		}
	}
	return calls.Wait()
}

// revokeKeys revokes one key through a node of each shard.
func revokeKeys(ctx context.Context, in *injector) error {
	in.expect(allNodes(Everything))
	in.network.setConditions(conditions{delay: revocationDelay})
	defer in.network.setConditions(conditions{})

	for shard := range in.cluster.shards {
		in.shard = shard
		key, err := newTrialKey(ctx, in)
		if err != nil {
			return err
		}
		node := in.pickNode()
		if err := in.traffic.web.nodes[node].api.DeleteKey(ctx, key.id); err != nil {
			return fmt.Errorf("revoke a key through %s: %w", nodeName(node), err)
		}
		if err := key.requireStatus(ctx, in, http.StatusUnauthorized); err != nil {
			return fmt.Errorf("after a revocation through %s: %w", nodeName(node), err)
		}
	}
	return nil
}

// raceQuota has a user create links through all nodes at once. Exactly the quota must be made, and the rest refused.
func raceQuota(ctx context.Context, in *injector) error {
	in.expect(allNodes(Everything))
	quota := int64(racedQuota)
	key, err := newUserWithKey(ctx, in, client.NewUser{QuotaPerDay: &quota})
	if err != nil {
		return err
	}
	firstDay := time.Now().UTC().YearDay()

	var made recorder[string]
	var racers errgroup.Group
	for node, api := range key.apis {
		for range racersPerNode {
			racers.Go(func() error {
				link, err := api.CreateLink(ctx, client.NewLink{OriginalURL: fixedTarget})
				if err != nil {
					return requireRefusal("a create through "+nodeName(node), err, http.StatusTooManyRequests)
				}
				made.add(link.Alias)
				return nil
			})
		}
	}
	if err := racers.Wait(); err != nil {
		return err
	}
	// A race that meets midnight has the quotas of two days.
	if len(made.all) != racedQuota && time.Now().UTC().YearDay() == firstDay {
		return fmt.Errorf("a user with a quota of %d has made %d links", racedQuota, len(made.all))
	}

	// The drill counts the links that are left at its end. A refused create that had made one would show there.
	for _, alias := range made.all {
		if err := in.traffic.web.anyNode.DeleteLink(ctx, alias); err != nil {
			return err
		}
	}
	return nil
}
