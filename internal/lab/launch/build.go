package launch

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

const skiffPackage = "github.com/skiff/skiff/cmd/skiff"

// BuildOptions say which skiff to build.
type BuildOptions struct {
	// Checkout is a folder of the source. If it is empty, that is the working directory.
	Checkout string
	Tags     []string
	// Overlay, if set, is a file for go build's flag of that name.
	Overlay string
	// Binary is the path to write to. A relative path starts at Checkout.
	Binary string
}

// Build compiles skiff. Its error includes what the compiler said.
func Build(ctx context.Context, options BuildOptions) error {
	tags := strings.Join(slices.Concat(releaseTags, options.Tags), ",")
	args := []string{"build", "-trimpath", "-tags", tags, "-overlay=" + options.Overlay, "-o", options.Binary, skiffPackage}
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir = options.Checkout
	output, err := command.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// releaseTags are those of scripts/compile.sh. With them a build is like a release's, and shares what that has compiled.
var releaseTags = []string{"netgo", "osusergo", "sqlite_omit_load_extension"}
