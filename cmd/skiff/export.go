package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/node/settings"
)

// exportCommand is `skiff export`.
type exportCommand struct {
	connection
	filter client.LinkFilter
	format string
	json   bool
}

func newExportCommand() *cobra.Command {
	c := &exportCommand{}
	command := &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write links out as CSV or JSON lines",
		Long: `Write out all the links that your key manages, with their protections, in a form that
"skiff import" reads back. They go to standard output, or to FILE, which is replaced only
by an export that has arrived whole.`,
		Args: argsAsInUsage,
		RunE: func(command *cobra.Command, args []string) error {
			err := c.run(command, optionalArg(args))
			return withAdvice(err)
		},
	}
	flags := command.Flags()

	// These describe one export, so no variable or settings file may set them.
	addFilterFlags(flags, &c.filter)
	addSearchFlag(flags, &c.filter)
	settings.MarkAsData(flags)

	flags.StringVar(&c.format, "format", string(client.CSV), "`csv` or jsonl, which a FILE's name may also say")
	flags.BoolVar(&c.json, "json", false, "the same as --format jsonl")
	c.addFlags(flags)
	return command
}

func (c *exportCommand) run(command *cobra.Command, path string) error {
	format, err := c.chooseFormat(command, path)
	if err != nil {
		return err
	}
	api, err := c.newClient(electionRetry)
	if err != nil {
		return err
	}

	if path == "" || path == standardStream {
		if err := api.ExportMatching(command.Context(), exportOutput(command), format, c.filter); err != nil {
			return fmt.Errorf("the export did not finish: %w", explainBreak(err))
		}
		return nil
	}

	file, err := createPending(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := api.ExportMatching(command.Context(), file, format, c.filter); err != nil {
		return fmt.Errorf("no export was made: %w", explainBreak(err))
	}
	return file.CloseAtomicallyReplace()
}

// exportOutput is standard output. An export into a file or a pipe is data, so only that to a terminal is escaped.
func exportOutput(command *cobra.Command) io.Writer {
	output := command.OutOrStdout()
	if file, isFile := output.(*os.File); isFile && isTerminal(file) {
		return &terminalWriter{to: file}
	}
	return output
}

// chooseFormat follows --format if that is given, and otherwise --json or the extension of the file's name.
func (c *exportCommand) chooseFormat(command *cobra.Command, path string) (client.ExportFormat, error) {
	format := c.format
	if !command.Flag("format").Changed {
		extension := strings.ToLower(filepath.Ext(path))
		if c.json || strings.Contains(extension, "json") {
			format = string(client.JSONLines)
		}
	}
	return parseChoice("format", format, client.CSV, client.JSONLines)
}

// explainBreak says where to look. A node that fails after its answer has begun can only hang up.
func explainBreak(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the node broke off (%w); its log says why, and `skiff cluster status` shows any damage", err)
	}
	return err
}
