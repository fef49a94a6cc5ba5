package drill

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/fsm"
)

// renewedAlias is the link on which the upgrade tries the first command of cluster version 2.
const renewedAlias = "renewed"

// requireHeldBy checks, through a node of the current build, that the cluster version has not risen, and that both the
// status and a refused feature give the reason.
func requireHeldBy(ctx context.Context, in *injector, through int, reason string) error {
	api := in.traffic.web.nodes[through].api
	status, err := api.ClusterStatus(ctx)
	if err != nil {
		return err
	}
	if status.ClusterVersion != releaseVersion || !strings.Contains(status.UpgradeNote(), reason) {
		return fmt.Errorf("the cluster should be held at version %d as %s: %+v", releaseVersion, reason, status)
	}

	// The refusal goes by the node's last polls, which may be a moment behind.
	return withRenewedLink(ctx, api, func() error {
		return await(ctx, func() error {
			err := importOldExport(ctx, api)
			if err == nil {
				return fmt.Errorf("a later command should get 409 as %s, and was accepted", reason)
			}
			problem, isProblem := errors.AsType[*client.Problem](err)
			if !isProblem || problem.Status != http.StatusConflict || !strings.Contains(problem.Error(), reason) {
				return fmt.Errorf("a later command should get 409 as %s, and got: %w", reason, err)
			}
			return nil
		})
	})
}

// requireRoutingRefused checks that the one upgraded node refuses a domain and a link with rules, and that it takes
// other writes before and after.
func requireRoutingRefused(ctx context.Context, in *injector) error {
	api := in.traffic.web.nodes[pioneer].api
	early := &brand{host: "too-early.example"}
	return withRenewedLink(ctx, api, func() error {
		_, err := api.CreateDomain(ctx, early.domain())
		if err := requireRefusal("a domain", err, http.StatusConflict); err != nil {
			return err
		}
		_, err = api.CreateLink(ctx, early.poster().link)
		return requireRefusal("a link with rules", err, http.StatusConflict)
	})
}

// requireRisen waits, through a node of the current build, for the newest cluster version, and uses a command of it.
func requireRisen(ctx context.Context, in *injector, through int) error {
	if err := in.cluster.awaitMetricAtLeast(ctx, through, "skiff_cluster_version", fsm.Version); err != nil {
		return err
	}
	api := in.traffic.web.nodes[through].api
	return withRenewedLink(ctx, api, func() error { return importOldExport(ctx, api) })
}

// withRenewedLink makes a live link, and checks that it is still live after the action. It deletes the link again,
// because the drill counts the links that are left at its end.
func withRenewedLink(ctx context.Context, api *client.Client, action func() error) error {
	if _, err := api.CreateLink(ctx, client.NewLink{OriginalURL: fixedTarget, CustomAlias: renewedAlias}); err != nil {
		return err
	}
	if err := action(); err != nil {
		return err
	}
	after, err := api.Link(ctx, renewedAlias)
	if err != nil {
		return err
	}
	if after.ExpireDate != nil && after.ExpireDate.Before(time.Now()) {
		return errors.New("an import from an old export has ended a renewed link")
	}
	return api.DeleteLink(ctx, renewedAlias)
}

// importOldExport updates the link from a row that was exported while it was expired.
func importOldExport(ctx context.Context, api *client.Client) error {
	row := client.ImportLink{
		Alias:       renewedAlias,
		OriginalURL: fixedTarget,
		Owner:       "admin",
		ExpireDate:  time.Now().Add(-time.Hour),
	}
	_, err := api.Import(ctx, client.ImportRequest{Source: client.FromExport, Update: true, Links: []client.ImportLink{row}})
	return err
}

// requireExit starts a node that must stop by itself, and give the reason.
func requireExit(ctx context.Context, in *injector, node int, reason string) error {
	if err := in.restartAfterCrash(node); err != nil {
		return err
	}
	process := in.cluster.Nodes[node].Process
	err := await(ctx, func() error {
		if process.Running() {
			return fmt.Errorf("%s should have stopped, saying %q", nodeName(node), reason)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if said := process.ExitReason(); !strings.Contains(said, reason) {
		return fmt.Errorf("%s should have said %q, and said %q", nodeName(node), reason, said)
	}
	return nil
}

// awaitToldToUpgrade waits until the status, as one node gives it, says that another needs an upgrade.
func (c *cluster) awaitToldToUpgrade(ctx context.Context, through, old int) error {
	return await(ctx, func() error {
		status, err := c.statusThrough(ctx, through)
		if err != nil {
			return err
		}
		node, _ := status.Node(nodeName(old))
		if !node.Reachable || !strings.Contains(node.Problem, "upgrade") {
			return fmt.Errorf("the status should say that %s needs an upgrade: %+v", nodeName(old), node)
		}
		return nil
	})
}

// makeLeader returns once the node leads a whole cluster.
func (c *cluster) makeLeader(ctx context.Context, node int) error {
	if _, err := c.operator.Transfer(ctx, nodeName(node)); err != nil {
		return err
	}
	if err := c.awaitWhole(ctx); err != nil {
		return err
	}
	if leader := c.leaders[c.voters.shardOf(node)]; leader != node {
		return fmt.Errorf("%s leads in place of %s", nodeName(leader), nodeName(node))
	}
	return nil
}

// requireIdentical compares the replicas while the traffic goes on.
func (c *cluster) requireIdentical(ctx context.Context) error {
	verification, err := c.operator.Verify(ctx)
	if err != nil {
		return err
	}
	if !verification.Identical {
		return fmt.Errorf("the replicas are not identical: %+v", verification)
	}
	return nil
}
