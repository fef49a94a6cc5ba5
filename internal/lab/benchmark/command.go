package benchmark

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/skiff/skiff/internal/lab/launch"
)

// A lone node and nginx are pinned to one core, and wrk is then pinned to the other.
const (
	serverCore = "0"
	clientCore = "1"
)

// pinTo gives the words that go before a command to keep it on one core.
func pinTo(core string) []string {
	return []string{"taskset", "--cpu-list", core}
}

// skiffCommand runs a command of skiff against the first node, with the admin's key.
func skiffCommand(ctx context.Context, c *launch.Cluster, args ...string) *exec.Cmd {
	node := c.Nodes[0]
	command := exec.CommandContext(ctx, node.Binary, slices.Concat(args, []string{"--server", node.Web})...)
	variables := []string{"SKIFF_KEY=" + c.AdminKey, "SKIFF_KEY_FILE="}
	command.Env = slices.Concat(os.Environ(), c.SecretVariables(), variables)
	return command
}

// output runs the command and returns its standard output. If it fails, the error has what it said.
func output(command *exec.Cmd) ([]byte, error) {
	text, err := command.Output()
	if failure, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil, fmt.Errorf("%s: %w: %s", command, err, failure.Stderr)
	}
	return text, err
}
