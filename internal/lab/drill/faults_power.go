package drill

import (
	"context"
	"errors"

	"github.com/skiff/skiff/internal/lab/fakedisk"
)

// A fault of this file first restarts its victims on disks of the drill's own, and ends with a power cut of those.

// survivalChances are those of a sector that was not synced: all are dropped, or the writes are torn, lightly or badly.
var survivalChances = []float64{0, 0.5, 0.95}

func powerFaults() []nodeFault {
	faults := []nodeFault{
		{name: "power-cut", run: cutPower, about: "cut the power of %s, which drops or tears all that was not synced"},
		{name: "stall-disk", run: stallDisk, about: "make every write and sync of %s hang for a while"},
		{name: "fail-syncs", run: failSyncs, about: "make every sync of %s fail and keep nothing, and cut its power later"},
	}
	for i := range faults {
		faults[i].needsLastingShard = true
	}
	return faults
}

// onFakeDisks runs harm while the victims are on such disks, which it gets in their order. It then cuts their power, and restarts them.
func (in *injector) onFakeDisks(ctx context.Context, victims []int, harm func(disks []*fakedisk.Disk) error) error {
	leader := in.leader()
	in.expect(allNodes(Everything).exceptAll(victims, Nothing))
	in.cluster.killNodes(victims...)

	disks, err := in.mountDisks(victims)
	if err != nil {
		return errors.Join(err, in.switchOff(victims, disks))
	}
	if err := in.restartUnder(ctx, leader, victims); err != nil {
		return errors.Join(err, in.switchOff(victims, disks))
	}
	in.expect(allNodes(Everything))
	if err := harm(disks); err != nil {
		return errors.Join(err, in.switchOff(victims, disks))
	}

	if err := in.switchOff(victims, disks); err != nil {
		return err
	}
	return in.restartAfterCrash(victims...)
}

// switchOff cuts the power. That also unmounts the disks, so it has to follow a failure too.
func (in *injector) switchOff(victims []int, disks []*fakedisk.Disk) error {
	in.expect(allNodes(Everything).exceptAll(victims, Nothing))
	in.cluster.killNodes(victims...)
	chance := survivalChances[in.random.IntN(len(survivalChances))]
	var failures []error
	for _, disk := range disks {
		failures = append(failures, disk.CutPower(in.random, chance))
	}
	return errors.Join(failures...)
}

// mountDisks also gives those that it has mounted before an error.
func (in *injector) mountDisks(nodes []int) ([]*fakedisk.Disk, error) {
	var disks []*fakedisk.Disk
	for _, node := range nodes {
		disk, err := fakedisk.Mount(string(in.cluster.Nodes[node].Data))
		if err != nil {
			return disks, err
		}
		disks = append(disks, disk)
	}
	return disks, nil
}

// restartUnder restarts nodes, and sees to it that the shard has the same leader as before.
func (in *injector) restartUnder(ctx context.Context, leader int, nodes []int) error {
	if err := in.restartAfterCrash(nodes...); err != nil {
		return err
	}
	if err := in.cluster.awaitWhole(ctx); err != nil {
		return err
	}
	return in.cluster.makeLeader(ctx, leader)
}

func cutPower(ctx context.Context, in *injector, victim int) error {
	return cutPowerOf(ctx, in, []int{victim})
}

func cutAllPower(ctx context.Context, in *injector) error {
	return cutPowerOf(ctx, in, in.cluster.voters.nodesOf(in.shard))
}

func cutPowerOf(ctx context.Context, in *injector, victims []int) error {
	return in.onFakeDisks(ctx, victims, func([]*fakedisk.Disk) error {
		in.letFaultLast(ctx) // That is when the writes are made which the cut could take.
		if in.randomLength && in.random.IntN(2) == 0 {
			return nil
		}
		return in.awaitNextSnapshot(ctx, victims[0])
	})
}

// awaitNextSnapshot waits for the worst moment for a power cut. The node then relies on its database in place of its log, and
// no checkpoint has happened to sync the database yet.
func (in *injector) awaitNextSnapshot(ctx context.Context, node int) error {
	const series = "skiff_raft_snapshot_index"
	latest, err := in.cluster.metric(node, series)
	if err != nil {
		return err
	}
	return in.cluster.awaitMetricAtLeast(ctx, node, series, latest+1)
}

func stallDisk(ctx context.Context, in *injector, victim int) error {
	return in.onFakeDisks(ctx, []int{victim}, func(disks []*fakedisk.Disk) error {
		in.expect(allNodes(Everything).except(victim, Nothing))
		resume := disks[0].Stall()
		in.letFaultLast(ctx)
		resume()
		// It has to come back without a restart.
		return in.cluster.awaitWhole(ctx)
	})
}

// failSyncs expects the victim to leave Raft, and to go on serving the links that it holds.
func failSyncs(ctx context.Context, in *injector, victim int) error {
	return in.onFakeDisks(ctx, []int{victim}, func(disks []*fakedisk.Disk) error {
		in.expect(allNodes(Everything).except(victim, HeldLinks))
		disks[0].FailSyncs()
		if err := in.cluster.awaitMetricAtLeast(ctx, victim, `skiff_raft_role{role="none"}`, 1); err != nil {
			return err
		}
		in.letFaultLast(ctx)
		return nil
	})
}
