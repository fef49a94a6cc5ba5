package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

func newClusterVerifyCommand(group *clusterGroup) *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Compare a checksum of every replica, at one index of its log",
		Args:  argsAsInUsage,
		RunE: group.withClient(func(in invocation) error {
			verification, err := in.api.Verify(in.ctx)
			if err != nil {
				return err
			}
			if err := group.printVerification(in.command, verification); err != nil {
				return err
			}
			return verificationError(verification)
		}),
	}
}

func (g *clusterGroup) printVerification(command *cobra.Command, verification client.Verification) error {
	if g.json {
		return printJSON(command, verification)
	}
	namesShard := func(replica client.ReplicaChecksum) bool { return replica.Shard != "" }
	if slices.ContainsFunc(verification.Nodes, namesShard) {
		printVerificationOfShards(command, verification)
		return nil
	}
	for _, replica := range verification.Nodes {
		printResult(command, "%s  %s", replica.ID, describeReplica(replica))
	}
	if verification.Identical {
		printResult(command, "All replicas are identical at index %d.", verification.Index)
	}
	return nil
}

func printVerificationOfShards(command *cobra.Command, verification client.Verification) {
	var rows [][]string
	for _, replica := range verification.Nodes {
		rows = append(rows, []string{replica.ID, replica.Shard, describeReplica(replica)})
	}
	printTable(command, rows)
	if verification.Identical {
		printResult(command, "The replicas of each shard are identical.")
	}
}

func describeReplica(replica client.ReplicaChecksum) string {
	if replica.Problem != "" {
		return "not checked: " + replica.Problem
	}
	return fmt.Sprintf("%.16s  %d links", replica.Checksum, replica.Links)
}

// verificationError returns nil only if every replica was checked, those of each shard agree, and the shards fit
// together. Otherwise it names all that is wrong.
func verificationError(verification client.Verification) error {
	var faults []error
	for _, shard := range shardsThatDiffer(verification) {
		faults = append(faults, differenceError(shard, verification.Index))
	}
	if verification.Problem != "" {
		faults = append(faults, errors.New(verification.Problem))
	}
	if len(faults) == 0 && !verification.Identical {
		return errors.New("not every replica could be checked; any that were agree")
	}
	return errors.Join(faults...)
}

// shardsThatDiffer lists the shards whose replicas have more than one checksum. In a cluster that has added no shard,
// the only one has no name.
func shardsThatDiffer(verification client.Verification) []string {
	var differing []string
	firstChecksums := map[string]string{}
	for _, replica := range verification.Nodes {
		if replica.Problem != "" {
			continue
		}
		first, found := firstChecksums[replica.Shard]
		if !found {
			firstChecksums[replica.Shard] = replica.Checksum
			continue
		}
		if replica.Checksum != first && !slices.Contains(differing, replica.Shard) {
			differing = append(differing, replica.Shard)
		}
	}
	return differing
}

func differenceError(shard string, mainIndex uint64) error {
	const remedy = "one that the others outvote now replaces its data by itself, so empty no data folder, " +
		"and follow `skiff cluster status`"
	if shard == "" {
		return fmt.Errorf("the replicas differ at index %d: %s", mainIndex, remedy)
	}
	return fmt.Errorf("the replicas of shard %s differ: %s", shard, remedy)
}
