package benchmark

import (
	"context"
	"strconv"
	"time"
)

// manyConnections is for the load that keeps every node's batches full.
const manyConnections = 512

// writeKind is the mode of wrk.lua for a load of writes.
type writeKind string

const (
	plainCreates writeKind = "skiff"
	restCreates  writeKind = "rest"
	etcdPuts     writeKind = "etcd"
)

// writeLoad writes flat out.
type writeLoad struct {
	kind        writeKind
	connections int
}

var usualCreates = writeLoad{kind: plainCreates, connections: connections}

func measureCreates(ctx context.Context, r *run) error {
	var usual, many, rest, etcdUsual, etcdMany speeds
	full := threeNodes(r.Records)
	skiffTurn := func(load writeLoad, into *speeds) func() error {
		return withFilesCached(ctx, r, full, func() error { return sampleCreates(ctx, r, full, load, into) })
	}
	etcdTurn := func(count int, into *speeds) func() error {
		return func() error { return sampleEtcdPuts(ctx, r, writeLoad{kind: etcdPuts, connections: count}, into) }
	}
	err := r.byTurns(
		etcdTurn(connections, &etcdUsual),
		skiffTurn(usualCreates, &usual),
		skiffTurn(writeLoad{kind: restCreates, connections: connections}, &rest),
		etcdTurn(manyConnections, &etcdMany),
		skiffTurn(writeLoad{kind: plainCreates, connections: manyConnections}, &many),
	)
	if err != nil {
		return err
	}

	r.report(row{
		work:     "Durable creates a second on three nodes, in a burst; an empty etcd",
		skiff:    usual.perSecond,
		baseline: etcdUsual.perSecond,
		target:   ratioAtLeast(1.5),
	})
	r.report(row{work: "p99, ms", skiff: usual.p99, baseline: etcdUsual.p99, target: ratioAtMost(1)})
	reportSpeeds(r, "The same with 512 connections", many, etcdMany, ratioAtLeast(3))
	reportSpeeds(r, "The same through the REST API, with 64 connections", rest, etcdUsual, ratioAtLeast(1))
	return nil
}

// against gives the run of wrk. Each gets a number that goes into what it writes, so that every write is new.
func (load writeLoad) against(r *run, servers []string) wrkLoad {
	r.writeLoads++
	return wrkLoad{
		servers:     servers,
		connections: load.connections,
		duration:    r.Duration / 4,
		scriptArgs:  []string{string(load.kind), strconv.Itoa(r.writeLoads)},
	}
}

func sampleCreates(ctx context.Context, r *run, s shape, load writeLoad, into *speeds) error {
	c, err := r.clusters.start(ctx, s)
	if err != nil {
		return err
	}
	defer c.Stop()

	before, err := c.awaitRest(ctx)
	if err != nil {
		return err
	}
	servers := c.PlainAddresses()
	if load.kind == restCreates {
		servers = c.WebAddresses()
	}
	writes := load.against(r, servers)
	writes.key = c.AdminKey
	result, err := runWrk(ctx, r, writes)
	if err != nil {
		return err
	}
	into.addWrk(result)

	after, err := c.awaitRest(ctx)
	if err != nil {
		return err
	}
	return checkCount("links", int64(after.links-before.links), result.Requests, int64(load.connections))
}

func sampleEtcdPuts(ctx context.Context, r *run, load writeLoad, into *speeds) error {
	etcd, err := newEtcdCluster(r.path("etcd"), r.ports)
	if err != nil {
		return err
	}
	defer etcd.remove()
	if err := etcd.start(ctx); err != nil {
		return err
	}

	result, err := runWrk(ctx, r, load.against(r, etcd.clientAddresses))
	if err != nil {
		return err
	}
	into.addWrk(result)

	// The member that is asked may lag behind the others.
	return await(ctx, time.Second, func() error {
		keys, err := etcd.countKeys(ctx)
		if err != nil {
			return err
		}
		return checkCount("keys of etcd", keys, result.Requests, int64(load.connections))
	})
}
