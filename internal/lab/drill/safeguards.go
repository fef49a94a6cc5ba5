package drill

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Safeguard is something that the drill can take out of the nodes, to show that it would notice.
type Safeguard struct {
	Name string
	// NoticedBy is a scenario that should then break a rule.
	NoticedBy string
	// The nodes are built with another text in place of one in this file of the checkout.
	file, text, replacement string
}

// Safeguards lists them all.
func Safeguards() []Safeguard {
	return []Safeguard{{
		Name:        "log-sync",
		NoticedBy:   "power-cut-all",
		file:        "cluster/internal/storage/file.go",
		text:        "MsgpackUseNewTimeFormat: true,",
		replacement: "MsgpackUseNewTimeFormat: true, NoSync: true,",
	}, {
		Name:        "database-sync",
		NoticedBy:   "power-cut-all",
		file:        "cluster/internal/storage/snapshots.go",
		text:        "err := s.store.database.Sync();",
		replacement: "err := error(nil);",
	}, {
		Name:        "link-checksum",
		NoticedBy:   "flip-urls-follower",
		file:        "internal/store/link_row.go",
		text:        `return damage.Found("the link %.200q fails its checksum", l.key)`,
		replacement: "return nil",
	}}
}

// takeOutOf gives the text of the safeguard's file in a checkout, without the safeguard.
func (s Safeguard) takeOutOf(checkout string) (string, error) {
	source, err := os.ReadFile(filepath.Join(checkout, s.file))
	if err != nil {
		return "", err
	}
	if strings.Count(string(source), s.text) != 1 {
		return "", fmt.Errorf("%s no longer has %q just once", s.file, s.text)
	}
	return strings.Replace(string(source), s.text, s.replacement, 1), nil
}

// writeOverlay gives the path of a file for go build's -overlay, and leaves the checkout alone.
func (s Safeguard) writeOverlay(ctx context.Context, folder string) (string, error) {
	root, err := runTool(ctx, "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return "", err
	}
	original := filepath.Join(root, s.file)
	source, err := s.takeOutOf(root)
	if err != nil {
		return "", err
	}
	changed := filepath.Join(folder, "without.go")
	if err := os.WriteFile(changed, []byte(source), 0o600); err != nil {
		return "", err
	}

	overlay, err := json.Marshal(struct{ Replace map[string]string }{Replace: map[string]string{original: changed}})
	if err != nil {
		return "", err
	}
	path := filepath.Join(folder, "overlay.json")
	return path, os.WriteFile(path, overlay, 0o600)
}
