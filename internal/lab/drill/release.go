package drill

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/skiff/skiff/internal/lab/launch"
)

// The release that the upgrade scenario starts from, and the cluster version that it runs.
const (
	releaseCommit  = "b17f30a"
	releaseVersion = 1
)

// binaries are the paths of the builds that the nodes may run.
type binaries struct {
	current string
	// release is empty unless a scenario needs it.
	release string
}

// buildBinaries builds skiff from the checkout that the drill runs in and, if asked, from its history.
func buildBinaries(ctx context.Context, folder string, withRelease bool, without *Safeguard) (binaries, error) {
	built := binaries{current: filepath.Join(folder, "skiff")}
	options := launch.BuildOptions{Tags: []string{"crashpoints"}, Binary: built.current}
	if without != nil {
		var err error
		options.Overlay, err = without.writeOverlay(ctx, folder)
		if err != nil {
			return binaries{}, fmt.Errorf("take out %s: %w", without.Name, err)
		}
	}
	if err := launch.Build(ctx, options); err != nil {
		return binaries{}, fmt.Errorf("build skiff (the drill runs in a checkout): %w", err)
	}
	if !withRelease {
		return built, nil
	}

	built.release = filepath.Join(folder, "skiff-"+releaseCommit)
	source := filepath.Join(folder, "release")
	if err := extractCommit(ctx, releaseCommit, source); err != nil {
		return binaries{}, fmt.Errorf("find the release (the upgrade needs a clone with its whole history): %w", err)
	}
	if err := launch.Build(ctx, launch.BuildOptions{Checkout: source, Binary: built.release}); err != nil {
		return binaries{}, fmt.Errorf("build the release: %w", err)
	}
	return built, nil
}

// extractCommit writes the files of a commit into a new folder, and leaves the checkout alone.
func extractCommit(ctx context.Context, commit, folder string) error {
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	// From a subfolder, git would archive that alone.
	root, err := runTool(ctx, "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return err
	}
	archive := folder + ".tar"
	if _, err := runTool(ctx, "git", "-C", root, "archive", "--output", archive, commit); err != nil {
		return err
	}
	_, err = runTool(ctx, "tar", "-xf", archive, "-C", folder)
	return err
}

func runTool(ctx context.Context, name string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, name, args...).CombinedOutput()
	text := strings.TrimSpace(string(output))
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", name, err, text)
	}
	return text, nil
}
