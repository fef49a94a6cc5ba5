package main

import (
	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

func printBulkPreview(command *cobra.Command, preview client.BulkResult) {
	if len(preview.Samples) > 0 {
		rows := [][]string{{"ALIAS", "CHANGES"}}
		for _, sample := range preview.Samples {
			rows = append(rows, []string{onDomain(textOr(sample.Domain, ""), sample.Alias), formatDifferences(sample.Differences)})
		}
		printTable(command, rows)
	}
	printBulkFailures(command, preview)
	printResult(command, "%d matched, %d would change, %d would fail.", preview.Matched, preview.Changed, preview.Failed)
	printNotice(command, "This was a dry run: nothing was changed.")
}

func printBulkResult(command *cobra.Command, result client.BulkResult) {
	printBulkFailures(command, result)
	printResult(command, "%d matched, %d changed, %d failed.", result.Matched, result.Changed, result.Failed)
	if result.Changed > 0 && command.Name() != "purge" {
		printResult(command, "To take it back: skiff bulk undo %s", result.ID)
	}
}

func printBulkFailures(command *cobra.Command, result client.BulkResult) {
	for _, failure := range result.Failures {
		printNotice(command, "%s: %s", onDomain(textOr(failure.Domain, ""), failure.Alias), failure.Reason)
	}
	if unlisted := result.Failed - len(result.Failures); unlisted > 0 {
		printNotice(command, "%d more failed.", unlisted)
	}
}
