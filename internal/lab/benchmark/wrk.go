package benchmark

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

//go:embed wrk.lua
var wrkScript []byte

const (
	// threadsForCluster divide the connections evenly, and go round three servers nearly so.
	threadsForCluster = 8
	// aliasesPerSecond is more than a node serves, so that wrk does not come to the end of its aliases and repeat them.
	aliasesPerSecond = 100_000
	// fixedPath is what wrk asks for if the script makes no requests. It is the alias of the URL in site.
	fixedPath = "/GCzO2z"

	microsPerSecond = 1e6
)

// wrkLoad is one run of wrk.
type wrkLoad struct {
	servers []string
	// connections is zero for the usual number.
	connections int
	// key is for the REST API.
	key      string
	duration time.Duration
	// pinned keeps wrk off the server's core.
	pinned bool
	// scriptArgs are those of wrk.lua.
	scriptArgs []string
	// expectRefusals expects a status of 400 or more for every request, and not for none.
	expectRefusals bool
}

// wrkResult is what wrk.lua prints.
type wrkResult struct {
	Requests int64
	// Refused counts the statuses of 400 or more, and Broken the failures of connections.
	Refused, Broken int64
	// Micros is how long the load ran, and P99 is in microseconds too.
	Micros, P99 float64
}

func (w wrkResult) perSecond() float64 {
	return float64(w.Requests) / w.Micros * microsPerSecond
}

func (w wrkResult) microsPerRequest() float64 {
	return microsPerSecond / w.perSecond()
}

// runWrk fails if a connection does, or if a status is not of the expected kind.
func runWrk(ctx context.Context, r *run, load wrkLoad) (wrkResult, error) {
	scriptPath := r.path("wrk.lua")
	if err := os.WriteFile(scriptPath, wrkScript, 0o600); err != nil {
		return wrkResult{}, err
	}
	text, err := output(load.command(ctx, scriptPath))
	if err != nil {
		return wrkResult{}, err
	}

	var result wrkResult
	_, summary, _ := bytes.Cut(text, []byte("RESULT"))
	err = json.Unmarshal(summary, &result)
	if err != nil || !load.expects(result) {
		return wrkResult{}, fmt.Errorf("wrk did not get the answers that it should: %s", text)
	}
	return result, nil
}

func (load wrkLoad) command(ctx context.Context, scriptPath string) *exec.Cmd {
	threads := 1
	if len(load.servers) > 1 {
		threads = threadsForCluster
	}
	words := []string{
		"wrk",
		"--threads", strconv.Itoa(threads),
		"--connections", strconv.Itoa(load.connectionCount()),
		"--duration", fmt.Sprintf("%.0fs", load.seconds()),
		"--timeout", "10s",
		"--script", scriptPath,
		"http://" + load.servers[0] + fixedPath,
		"--",
	}
	words = append(words, load.scriptArgs...)
	if load.pinned {
		words = slices.Concat(pinTo(clientCore), words)
	}
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Env = append(os.Environ(), "SERVERS="+strings.Join(load.servers, ","), "SKIFF_KEY="+load.key)
	return command
}

func (load wrkLoad) connectionCount() int {
	return cmp.Or(load.connections, connections)
}

// seconds is the load's duration, but at least the one second that wrk needs.
func (load wrkLoad) seconds() float64 {
	return max(1, load.duration.Seconds())
}

func (load wrkLoad) expects(result wrkResult) bool {
	if result.Requests == 0 || result.Broken > 0 {
		return false
	}
	if load.expectRefusals {
		return result.Refused == result.Requests
	}
	return result.Refused == 0
}

// asker is who a load of lookups stands for. It is the mode of wrk.lua.
type asker string

const (
	asProgram asker = "get"
	asBrowser asker = "browse"
)

// newLookupLoad makes a load that asks one server for aliases. It draws them beforehand, into a file for wrk.lua.
func newLookupLoad(r *run, as asker, server string, duration time.Duration, drawAlias func() string) (wrkLoad, error) {
	path := r.path("aliases")
	load := wrkLoad{servers: []string{server}, duration: duration, scriptArgs: []string{string(as), path}}
	count := int(math.Ceil(load.seconds() * aliasesPerSecond))
	err := writeFile(path, func(file io.Writer) error {
		for range count {
			if _, err := io.WriteString(file, drawAlias()); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return wrkLoad{}, err
	}
	return load, nil
}
