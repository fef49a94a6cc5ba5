package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/transfer/importer"
	"github.com/skiff/skiff/internal/transfer/pull"
)

// importRetry is long enough to carry an import across a restart of the whole cluster.
const importRetry = 30 * time.Second

// importCommand is `skiff import`. Its flags are in import_flags.go, and its summary in import_report.go.
type importCommand struct {
	connection
	options importer.Options
	json    bool
	// These are only for a server.
	check     bool
	visitDays bool

	// These flags are text, which completeOptions turns into options.
	zone       string
	timeColumn string
	onConflict string

	rejects csvFile // --rejects
	links   csvFile // --out
}

func newImportCommand() *cobra.Command {
	c := &importCommand{
		rejects: csvFile{header: importer.RejectsHeader},
		links:   csvFile{header: importer.LinksHeader},
	}
	command := &cobra.Command{
		Use:   "import FILE|URL",
		Short: "Bring links in from a file, or from a running YOURLS, Shlink or Kutt",
		Long: `Bring links in from a file, through any node. FILE, or - for standard input, is an export of
Skiff, Shlink, YOURLS, Bitly, Dub, Kutt or golink, a spreadsheet as CSV or .xlsx, JSON, a list
of URLs, or a dataset. It may be packed with gzip. Columns are known by their headers.

With --from yourls, shlink or kutt, URL is the address of such a server, whose key comes from
SKIFF_SOURCE_KEY. If the reading is interrupted, the same command goes on with it.

A link keeps its domain if that host is registered. Try --dry-run first: it warns of hosts that
are not, and of settings that a domain needs before its links come in.

A link that is already there stays, so running the import again is safe. Rows that are not
stored go to a rejects file; the exit status is 1 if any of them is invalid.`,
		Args: argsAsInUsage,
		RunE: func(command *cobra.Command, args []string) error {
			go keepHeapHeadroom(command.Context())
			if pull.IsAddress(args[0]) {
				return withAdvice(c.runPull(command, args[0]))
			}
			return withAdvice(c.run(command, args[0]))
		},
	}
	c.addImportFlags(command.Flags())
	return command
}

func (c *importCommand) run(command *cobra.Command, path string) error {
	if c.check {
		return errors.New("--check compares with a running server; for a file, use --dry-run --strict")
	}
	if err := c.completeOptions(path); err != nil {
		return err
	}
	input, size, err := openInput(command, path)
	if errors.Is(err, fs.ErrNotExist) && pull.CanRead(c.options.From) {
		return fmt.Errorf("%w; the address of a server starts with https:// or http://", err)
	}
	if err != nil {
		return err
	}
	defer input.Close()
	if err := c.checkReports(path); err != nil {
		return err
	}
	api, err := c.connect(command)
	if err != nil {
		return err
	}

	progress := c.showProgress(command, size)
	started := time.Now()
	summary, err := c.store(progress, func() (importer.Summary, error) {
		return importer.Run(command.Context(), api, progress.countReads(input), c.options)
	})
	if err != nil {
		return err
	}
	return c.report(command, summary, time.Since(started))
}

// checkReports finds out early whether the reports can be written.
func (c *importCommand) checkReports(inputPath string) error {
	if err := checkWritable(c.rejects.path, inputPath); err != nil {
		return fmt.Errorf("%w; --rejects chooses the file for rows that are not stored", err)
	}
	if err := checkWritable(c.links.path, inputPath); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// showProgress has the import move a bar, and print its warnings beside that.
func (c *importCommand) showProgress(command *cobra.Command, inputSize int64) *importProgress {
	progress := newImportProgress(command, inputSize)
	c.options.Progress = progress.showSent
	c.options.Warn = func(warning string) { progress.notify("WARNING: " + warning) }
	return progress
}

// store runs an import. Its error says whether links may have been stored.
func (c *importCommand) store(progress *importProgress, run func() (importer.Summary, error)) (importer.Summary, error) {
	summary, err := c.withReports(run)
	progress.clear()
	if err != nil && progress.sending && !c.options.DryRun {
		return summary, fmt.Errorf("the import stopped with at least %d links stored, and running it again is safe: %w", summary.Imported, err)
	}
	return summary, err
}

// openInput returns the file to import, or standard input, and its size, which may be unknownTotal.
func openInput(command *cobra.Command, path string) (io.ReadCloser, int64, error) {
	if path == standardStream {
		return newInterruptibleReader(command.Context(), command.InOrStdin()), unknownTotal, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, fmt.Errorf("read %s: %w", path, errors.Unwrap(err))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	// A pipe has a size of zero, however much will come through it.
	if info.Size() == 0 {
		return file, unknownTotal, nil
	}
	return file, info.Size(), nil
}

// connect returns a client that waits out restarts and rate limits. First it sends an empty import, with no retries, so
// that a wrong address, key, owner or tag is found at once and not after the whole file has been sorted.
func (c *importCommand) connect(command *cobra.Command) (*client.Client, error) {
	probe, err := c.newClient(noRetry)
	if err != nil {
		return nil, err
	}
	emptyImport := client.ImportRequest{Owner: c.options.Owner, Tag: c.options.Tag}
	if _, err := probe.Import(command.Context(), emptyImport); err != nil {
		return nil, err
	}

	throttle := &rate.Sometimes{Interval: logInterval}
	c.onRetry = func(err error) {
		throttle.Do(func() {
			printNotice(command, "Trying again: %v", err)
		})
	}
	c.waitsForRate = true
	return c.newClient(importRetry)
}

// withReports runs an import and closes its report files. With an error, the summary says how far it got.
func (c *importCommand) withReports(run func() (importer.Summary, error)) (importer.Summary, error) {
	summary, err := run()
	if err != nil {
		return summary, errors.Join(err, c.closeReports())
	}
	// The file of --out is made even if it gets no links, or one from an earlier run would pass for this run's.
	if c.links.path != "" {
		if err := c.links.ensureCreated(); err != nil {
			return summary, errors.Join(err, c.closeReports())
		}
	}
	err = c.closeReports()
	return summary, err
}

// closeReports closes both files, even if the first fails.
func (c *importCommand) closeReports() error {
	rejectsErr := c.rejects.close()
	linksErr := c.links.close()
	return errors.Join(rejectsErr, linksErr)
}
