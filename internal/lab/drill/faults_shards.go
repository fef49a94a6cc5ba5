package drill

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/support/notify"
)

// probesPerShard is how many links of each shard a node is asked for while one shard is down.
const probesPerShard = 8

func eachShardDown(ctx context.Context, in *injector) error {
	for shard := range in.cluster.shards {
		if err := shardDown(ctx, in, shard); err != nil {
			return fmt.Errorf("with %s down: %w", shardName(shard), err)
		}
	}
	return nil
}

// shardDown kills a whole shard. The traffic's clients then spend most of their time waiting for refusals, so it asks
// each other node for all that it has to do, and to refuse.
func shardDown(ctx context.Context, in *injector, down int) error {
	in.expect(allNodes(Everything))
	key, err := newTrialKey(ctx, in)
	if err != nil {
		return err
	}

	in.expect(allNodes(Everything).exceptAll(in.cluster.voters.nodesOf(down), Nothing))
	in.cluster.killNodes(in.cluster.voters.nodesOf(down)...)
	survivors := in.cluster.membersExcept(in.cluster.voters.nodesOf(down)...)

	var probes errgroup.Group
	for _, node := range survivors {
		probes.Go(func() error { return requireListRefused(ctx, in, node) })
		for shard := range in.cluster.shards {
			probeShard(ctx, in, &probes, node, shard, shard == down)
		}
	}
	probes.Go(func() error {
		outcome := in.traffic.web.nodes[survivors[0]].api.DeleteKey(ctx, key.id)
		return requireRefusal("a revocation", outcome, http.StatusServiceUnavailable)
	})
	if err := probes.Wait(); err != nil {
		return err
	}
	for _, node := range survivors {
		if reply := in.cluster.get(node, "/-/ready"); reply.status != http.StatusOK {
			return fmt.Errorf("%s is not ready: %s", nodeName(node), reply.text)
		}
	}

	if err := in.restartAfterCrash(in.cluster.voters.nodesOf(down)...); err != nil {
		return err
	}
	if err := in.cluster.awaitWhole(ctx); err != nil {
		return err
	}
	in.expect(allNodes(Everything))
	if down == mainShard {
		return nil // Without main, nobody has taken the revocation.
	}
	return await(ctx, func() error { return key.requireStatus(ctx, in, http.StatusUnauthorized) })
}

// probeShard has the node open, edit and create links of the shard. Those of one that is down must get 503.
func probeShard(ctx context.Context, in *injector, probes *errgroup.Group, node, shard int, isDown bool) {
	wantedStatus := http.StatusOK
	if isDown {
		wantedStatus = http.StatusServiceUnavailable
	}
	for _, alias := range in.mover.cargo.aliasesIn(shard, in.mover.placement, probesPerShard) {
		probes.Go(func() error {
			reply := in.cluster.get(node, "/"+alias)
			if reply.status != wantedStatus {
				return fmt.Errorf("%s gave %d %s for %s, which is in %s",
					nodeName(node), reply.status, reply.text, alias, shardName(shard))
			}
			return nil
		})
		if isDown {
			continue
		}
		probes.Go(func() error {
			change := client.LinkChange{Title: client.Set("edited through " + nodeName(node))}
			if _, err := in.traffic.web.nodes[node].api.EditLink(ctx, alias, change); err != nil {
				return fmt.Errorf("edit %s through %s: %w", alias, nodeName(node), err)
			}
			return nil
		})
	}

	// These creates go into the history, and are judged there.
	for range probesPerShard {
		url := in.traffic.plain.urls.fresh()
		for in.mover.placement.shardOf(firstAlias(url)) != shard {
			url = in.traffic.plain.urls.fresh()
		}
		probes.Go(func() error {
			in.traffic.plain.create(node, url)
			return nil
		})
	}
}

// requireListRefused checks that neither a list nor a search gives a part as if it were the whole.
func requireListRefused(ctx context.Context, in *injector, node int) error {
	api := in.traffic.web.nodes[node].api
	_, listOutcome := api.Links(ctx, client.LinkQuery{})
	_, searchOutcome := api.Links(ctx, client.LinkQuery{Text: "cargo"})
	return errors.Join(
		requireRefusal("a list through "+nodeName(node), listOutcome, http.StatusServiceUnavailable),
		requireRefusal("a search through "+nodeName(node), searchOutcome, http.StatusServiceUnavailable))
}

// wipeAlone starts a node without its data while the rest of its shard is down. Main then knows of no living node of that
// shard, and must still not let this one found it again. A second group would lack the links, and deny them.
func wipeAlone(ctx context.Context, in *injector) error {
	in.shard = in.cluster.lastShard()
	victim := in.pickNode()
	in.expect(allNodes(Everything).exceptAll(in.cluster.voters.nodesOf(in.shard), Nothing))
	in.cluster.killNodes(in.cluster.voters.nodesOf(in.shard)...)
	if err := os.RemoveAll(string(in.cluster.Nodes[victim].Data)); err != nil {
		return err
	}
	if err := in.restartAfterCrash(victim); err != nil {
		return err
	}
	if err := in.cluster.awaitHealthy(ctx, victim); err != nil {
		return err
	}

	// Whatever was drawn, the node needs time to ask main, and to win an election of its own.
	notify.Pause(ctx, namedFaultLength)
	entries, err := in.cluster.metric(victim, "skiff_raft_last_index")
	if err != nil {
		return err
	}
	if entries > 0 {
		return fmt.Errorf("%s has begun a log of its own", nodeName(victim))
	}
	if in.cluster.get(victim, "/-/ready").status == http.StatusOK {
		return fmt.Errorf("%s is ready without its shard", nodeName(victim))
	}
	return in.restartAfterCrash(in.cluster.voters.shardmates(victim)...)
}
