package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/lab/testcluster"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// outputComment says what a command of the guide prints. An ellipsis in it stands for any text.
	outputComment = regexp.MustCompile(`(?m)# → (.*)$`)
)

func TestExamplesOfTheGuides(t *testing.T) {
	guides := []string{"api.md", "domains.md", "campaign.md", "go-links.md", "teams.md", "bulk.md", "leavers.md"}
	for _, name := range guides {
		t.Run(name, func(t *testing.T) { checkExamples(t, name) })
	}
}

// checkExamples runs a guide's shell blocks in order, and checks that each prints what its comments say.
func checkExamples(t *testing.T, name string) {
	guide, err := os.ReadFile(filepath.Join("../../docs", name))
	require.NoError(t, err)
	if _, err := exec.LookPath("jq"); err != nil && strings.Contains(string(guide), "| jq ") {
		t.Skip("this guide needs jq")
	}

	// The guides assume `skiff dev`. The test's node takes its place, with its address and its key's file.
	n, s := startSingleNode(t)
	_, port, err := net.SplitHostPort(n.Settings.Listen)
	require.NoError(t, err)
	toTestNode := strings.NewReplacer("127.0.0.1:8080", n.Settings.Listen, ":8080", ":"+port)
	localGuide := toTestNode.Replace(string(guide))
	require.NoError(t, os.Mkdir(filepath.Join(s.folder, "skiff-dev"), 0o700))
	s.write("skiff-dev/admin.key", testcluster.AdminKey+"\n")

	blocks := firstGroups(shellBlock, localGuide)
	require.Greater(t, len(blocks), 3)
	outputs := runBlocks(t, s, blocks)
	for i, block := range blocks {
		for _, want := range firstGroups(outputComment, block) {
			for part := range strings.SplitSeq(want, "…") {
				assert.Contains(t, outputs[i], part)
			}
		}
	}
}

// firstGroups returns the first group of each match in the text.
func firstGroups(pattern *regexp.Regexp, text string) []string {
	var groups []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// runBlocks runs the blocks in one shell, so that each sees the variables of those before, and returns their outputs.
func runBlocks(t *testing.T, s shell, blocks []string) []string {
	const separator = "== next block =="
	skiff := s.command()
	script := "set -eo pipefail\n"
	script += `skiff() { "$TEST_BINARY" "$@"; }` + "\n"
	for _, block := range blocks {
		script += block + "echo " + separator + "\n"
	}

	command := exec.CommandContext(t.Context(), "bash", "-c", script)
	command.Dir = s.folder
	command.Env = slices.Concat(skiff.Env, []string{"TEST_BINARY=" + skiff.Path, "PATH=" + os.Getenv("PATH")})
	command.Stderr = t.Output()
	output, err := command.Output()
	require.NoError(t, err, string(output))
	return strings.Split(string(output), separator)
}
