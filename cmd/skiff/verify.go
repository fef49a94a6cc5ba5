package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

func (c *clusterCommand) newVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "verify", Short: "Compare a checksum of every replica, at one index of the log", Args: arguments,
		RunE: c.run(func(ctx context.Context, command *cobra.Command, cluster *client.Client, _ []string) error {
			verification, err := cluster.Verify(ctx)
			if err != nil {
				return err
			}
			if !c.json {
				showVerification(command, verification)
			} else if err := resultJSON(command, verification); err != nil {
				return err
			}
			return judgeVerification(verification)
		}),
	}
}

func showVerification(command *cobra.Command, verification client.Verification) {
	for _, node := range verification.Nodes {
		if node.Problem != "" {
			result(command, "%s  not checked: %s", node.ID, node.Problem)
		} else {
			result(command, "%s  %.16s  %d links", node.ID, node.Checksum, node.Links)
		}
	}
	if verification.Identical {
		result(command, "All replicas are identical at index %d.", verification.Index)
	}
}

func judgeVerification(verification client.Verification) error {
	checksums := map[string]bool{}
	for _, node := range verification.Nodes {
		if node.Problem == "" {
			checksums[node.Checksum] = true
		}
	}
	switch {
	case len(checksums) > 1:
		return fmt.Errorf("the replicas differ at index %d: stop the odd one out, empty its data folder and start it with --join",
			verification.Index)
	case !verification.Identical:
		return errors.New("not every replica could be checked; those that were agree")
	}
	return nil
}
