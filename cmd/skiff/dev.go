package main

import (
	"github.com/spf13/cobra"

	"github.com/skiff/skiff/internal/lab/dev"
	"github.com/skiff/skiff/internal/node/datadir"
	"github.com/skiff/skiff/internal/node/settings"
)

func newDevCommand() *cobra.Command {
	var options dev.Options
	command := &cobra.Command{
		Use:   "dev [flags] [-- flags of serve]",
		Short: "Run three nodes on this machine",
		Long: `Run three nodes on this machine, as three processes behind one failover address.
Kill any of them to see the others carry on. The links are kept between runs.`,
		Args: argsOnlyAfterDashes,
		RunE: func(command *cobra.Command, serveArgs []string) error {
			return runDev(command, options, serveArgs)
		},
	}
	flags := command.Flags()
	flags.StringVar((*string)(&options.Data), "data", string(datadir.Dev), "`folder` for the nodes' data and logs")
	flags.BoolVar(&options.Fresh, "fresh", false, "delete the links of earlier runs first")
	flags.IntVar(&options.Shards, "shards", 1, "`number` of shards, of three nodes each, to spread the links over")
	flags.IntVar(&options.BasePort, "base-port", dev.DefaultBasePort,
		"`port` of the failover address; "+
			"the web (8081-8083), plain (8001-8003) and peer (7421-7423) ports move with it")
	flags.StringVar(&options.EventLogs, "event-logs", "", "`folder` for the event logs, server-1.log to server-3.log")
	return command
}

// argsOnlyAfterDashes accepts any arguments after "--", and none before it.
func argsOnlyAfterDashes(command *cobra.Command, args []string) error {
	if len(args) > 0 && command.ArgsLenAtDash() != 0 {
		return usageError(command)
	}
	return nil
}

func runDev(command *cobra.Command, options dev.Options, serveArgs []string) error {
	secret, adminKey, err := readSecrets()
	if err != nil {
		return err
	}
	options.Secret = secret
	options.AdminKey = adminKey

	// The nodes read the same settings file as this command.
	configPath := command.Flag(settings.ConfigFlag).Value.String()
	options.ServeArgs = append([]string{"--" + settings.ConfigFlag, configPath}, serveArgs...)

	options.Input = command.InOrStdin()
	options.Output = command.OutOrStdout()
	return dev.Run(command.Context(), options)
}
