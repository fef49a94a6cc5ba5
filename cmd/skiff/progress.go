package main

import (
	"io"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// logInterval is how often progress is reported where it can't be redrawn in place.
const logInterval = 5 * time.Second

func onTerminal(command *cobra.Command) bool {
	file, ok := command.ErrOrStderr().(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// newBar draws on a terminal, and elsewhere writes a line now and then. A total of -1 is unknown.
func newBar(command *cobra.Command, task string, total int64, options ...progressbar.Option) *progressbar.ProgressBar {
	options = append(options, progressbar.OptionSetDescription(task), progressbar.OptionSetWidth(30),
		progressbar.OptionShowCount(), progressbar.OptionSetSpinnerChangeInterval(0))
	if onTerminal(command) {
		options = append(options, progressbar.OptionSetWriter(command.ErrOrStderr()),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	} else {
		options = append(options, progressbar.OptionSetWriter(io.Discard), progressbar.OptionThrottle(time.Second))
	}
	bar := progressbar.NewOptions64(total, options...)
	if !onTerminal(command) {
		go func() {
			for time.Sleep(logInterval); !bar.IsFinished(); time.Sleep(logInterval) {
				tell(command, "%s", strings.TrimSpace(bar.String()))
			}
		}()
	}
	return bar
}
