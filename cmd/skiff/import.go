package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/time/rate"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/importer"
)

// importRetry carries an import across a restart of the whole cluster.
const importRetry = 30 * time.Second

const expiryAdvice = "To load them anyway, pass --expires never or a lifetime such as --expires 5y; " +
	"if the times say when the links were made, pass --time-column created."

type importCommand struct {
	connection
	options    importer.Options
	zone       string
	timeColumn string
	json       bool
}

func newImportCommand() *cobra.Command {
	c := &importCommand{}
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Load a dataset into the cluster",
		Long: `Load a dataset into the cluster, through any node. It needs an admin key.

FILE is CSV with the columns alias, expiry and URL, or - for standard input. A link that
is already there stays, so running the import again is safe. Rows that are not stored go
to a rejects file; the exit status is 1 if any of them is invalid.`,
		Args: arguments,
		RunE: func(command *cobra.Command, args []string) error { return withAdvice(c.run(command, args[0])) },
	}
	flags := command.Flags()
	c.addFlags(flags)
	flags.Var(&c.options.Expires, "expires", "give every link this life from now, such as 30d, or never, whatever the file says")
	flags.StringVar(&c.zone, "zone", "UTC", "time `zone` of times that name none, such as Europe/Berlin or +02:00")
	flags.Var(&c.options.DateOrder, "date-order", "whether the day or the month comes first in a date such as 03/04/2031")
	flags.StringVar(&c.timeColumn, "time-column", "expires", "`meaning` of the time column: expires, or created for links with no expiry")
	flags.StringVar(&c.options.RejectsPath, "rejects", "", "`file` for the rows that are not stored (default: NAME.rejects.csv, in this folder)")
	flags.BoolVar(&c.json, "json", false, "print the summary as JSON")
	return command
}

func (c *importCommand) run(command *cobra.Command, path string) error {
	if err := c.completeOptions(path); err != nil {
		return err
	}
	file, size, err := c.open(command, path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := checkWritable(c.options.RejectsPath, path); err != nil {
		return fmt.Errorf("%w; --rejects chooses the file for rows that are not stored", err)
	}
	cluster, err := c.connect(command)
	if err != nil {
		return err
	}

	bar, storing := newBar(command, "Reading", size, progressbar.OptionShowBytes(true)), false
	c.options.Progress = func(sent, total int64) {
		if !storing {
			_ = bar.Finish()
			bar, storing = newBar(command, "Storing", total), true
		}
		_ = bar.Set64(sent)
	}
	started := time.Now()
	summary, err := importer.Run(command.Context(), cluster, io.TeeReader(file, bar), c.options)
	if _ = bar.Clear(); err != nil && storing {
		return fmt.Errorf("the import stopped with at least %d links stored, and running it again is safe: %w", summary.Imported, err)
	} else if err != nil {
		return err
	}
	return c.report(command, summary, time.Since(started))
}

func (c *importCommand) completeOptions(path string) (err error) {
	if offset, err := time.Parse("-07:00", c.zone); err == nil {
		_, seconds := offset.Zone()
		c.options.Zone = time.FixedZone(c.zone, seconds)
	} else if c.options.Zone, err = time.LoadLocation(c.zone); err != nil {
		return fmt.Errorf("--zone %q is unknown: write a name such as Europe/Berlin, or an offset such as +02:00", c.zone)
	}
	c.options.TimeIsCreation = strings.EqualFold(c.timeColumn, "created")
	if !c.options.TimeIsCreation && !strings.EqualFold(c.timeColumn, "expires") {
		return fmt.Errorf("--time-column %q: write expires or created", c.timeColumn)
	}
	if name := filepath.Base(path); c.options.RejectsPath == "" && path == "-" {
		c.options.RejectsPath = "stdin.rejects.csv"
	} else if c.options.RejectsPath == "" {
		c.options.RejectsPath = strings.TrimSuffix(name, filepath.Ext(name)) + ".rejects.csv"
	}
	return nil
}

// open gives the input, and its size or -1.
func (c *importCommand) open(command *cobra.Command, path string) (io.ReadCloser, int64, error) {
	if path == "-" {
		return readUntilDone(command.Context(), command.InOrStdin()), -1, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, fmt.Errorf("read %s: %w", path, errors.Unwrap(err))
	}
	file, err := os.Open(path)
	if info.Size() == 0 {
		return file, -1, err
	}
	return file, info.Size(), err
}

// connect finds a wrong address or key at once, and not after the file is sorted. Only then is it patient.
func (c *importCommand) connect(command *cobra.Command) (*client.Client, error) {
	hasty, err := c.client(0)
	if err != nil {
		return nil, err
	}
	if _, err := hasty.Import(command.Context(), nil); err != nil {
		return nil, err
	}
	complaints := &rate.Sometimes{Interval: logInterval}
	c.onRetry = func(err error) { complaints.Do(func() { tell(command, "Trying again: %v", err) }) }
	return c.client(importRetry)
}

func (c *importCommand) report(command *cobra.Command, s importer.Summary, took time.Duration) error {
	rows := s.Imported + s.Unchanged + s.Rejected()
	if !c.json {
		result(command, "%d rows in %v: %d imported, %d unchanged, %d expired, %d conflicts, %d invalid",
			rows, took.Round(10*time.Millisecond), s.Imported, s.Unchanged, s.Expired, s.Conflicts, s.Invalid)
	} else if err := resultJSON(command, s); err != nil {
		return err
	}

	if s.Rejected() > 0 {
		tell(command, "The rows that were not stored are in %s, with the reasons.", c.options.RejectsPath)
	} else if _, err := os.Stat(c.options.RejectsPath); err == nil {
		tell(command, "No row was rejected; %s is from an earlier run.", c.options.RejectsPath)
	}
	switch {
	case rows == 0:
		tell(command, "The file has no rows.")
	case s.Expired > 0 && s.Expired == rows-s.Invalid:
		tell(command, "Every row has expired. %s", expiryAdvice)
	case s.Expired > 0 && s.Imported == 0:
		tell(command, "Every row that is not stored yet has expired. %s", expiryAdvice)
	}
	if s.Invalid > 0 {
		return fmt.Errorf("%d of the rows could not be read; %s", s.Invalid, s.FirstInvalid)
	}
	return nil
}
