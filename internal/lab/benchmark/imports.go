package benchmark

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

func measureImport(ctx context.Context, r *run) error {
	full := threeNodes(r.Records)
	var seconds, memory, bytesPerLink samples
	var sqliteSeconds, sqliteBytesPerLink samples
	// There are fewer links than records, because some of those share an alias. Skiff's turn finds out how many.
	var links uint64

	skiffTurn := func() error {
		result, err := r.clusters.reload(ctx, full)
		if err != nil {
			return err
		}
		size, err := sizeOf(r.clusters.loaded[full].Nodes[0].Data.Database())
		if err != nil {
			return err
		}
		links = result.links
		seconds.add(result.seconds)
		memory.add(slices.Max(result.peakMemory))
		bytesPerLink.add(size / float64(links))
		return nil
	}
	sqliteTurn := func() error {
		took, size, err := importWithSQLite(ctx, r, full, links)
		if err != nil {
			return err
		}
		sqliteSeconds.add(took.Seconds())
		sqliteBytesPerLink.add(size / float64(links))
		return nil
	}
	if err := r.byTurns(skiffTurn, sqliteTurn); err != nil {
		return err
	}

	r.report(row{
		work:     "Import onto three nodes, s; `sqlite3` into one table",
		skiff:    seconds,
		baseline: sqliteSeconds,
		target:   ratioAtMost(1),
	})
	r.report(row{work: "most memory of any process, MiB", skiff: memory, target: neverOver(512)})
	r.report(row{work: "bytes on disk for a link", skiff: bytesPerLink, baseline: sqliteBytesPerLink})
	return nil
}

type importResult struct {
	links uint64
	// seconds is the time until every node had every link.
	seconds float64
	// peakMemory has the most MiB that each node had, and then the most that the importer had.
	peakMemory []float64
}

func importFile(ctx context.Context, c *cluster, path string, rows uint64) (importResult, error) {
	command := skiffCommand(ctx, c.Cluster, "import", path, "--json", "--rejects", path+".rejects")
	return runImport(ctx, c, command, rows)
}

// runImport runs a command of `skiff import --json`, and checks that it accounts for each of the rows.
func runImport(ctx context.Context, c *cluster, command *exec.Cmd, rows uint64) (importResult, error) {
	before, err := c.awaitRest(ctx)
	if err != nil {
		return importResult{}, err
	}

	var stdout, stderr bytes.Buffer
	command.Stdout = &stdout
	command.Stderr = &stderr
	started := time.Now()
	if err := command.Start(); err != nil {
		return importResult{}, err
	}
	processIDs := append(c.processIDs(), command.Process.Pid)
	memory := watchMemory(processIDs)
	err = command.Wait()
	peaks := memory.stopForEach()
	if err != nil {
		return importResult{}, fmt.Errorf("import: %w: %s", err, &stderr)
	}
	after, err := c.awaitRest(ctx)
	if err != nil {
		return importResult{}, err
	}
	took := time.Since(started)

	var summary struct{ Imported, Conflicts uint64 }
	if err := json.Unmarshal(stdout.Bytes(), &summary); err != nil {
		return importResult{}, err
	}
	if summary.Imported+summary.Conflicts != rows {
		return importResult{}, fmt.Errorf("of %d rows, the import gave %s", rows, &stdout)
	}
	if err := checkCount("links", int64(after.links-before.links), int64(summary.Imported), 0); err != nil {
		return importResult{}, err
	}
	return importResult{links: summary.Imported, seconds: took.Seconds(), peakMemory: peaks}, nil
}

const sqliteSchema = "CREATE TABLE links (alias TEXT PRIMARY KEY ON CONFLICT IGNORE, expires TEXT, url TEXT); " +
	"CREATE INDEX by_time ON links (expires)"

// importWithSQLite fills one table with the dataset of that shape, and checks that it gets as many links as Skiff did.
// It returns how long that took, and the size of the database in bytes.
func importWithSQLite(ctx context.Context, r *run, s shape, links uint64) (time.Duration, float64, error) {
	datasetPath, err := ensureDataset(r.Folder, s)
	if err != nil {
		return 0, 0, err
	}
	database := r.path("sqlite.db")
	defer os.Remove(database)

	// The dataset goes by its bare name, because sqlite3 would split a path with spaces in it.
	dotCommand := ".import --csv " + filepath.Base(datasetPath) + " links"
	command := exec.CommandContext(ctx, "sqlite3", database, sqliteSchema, dotCommand)
	command.Dir = r.Folder
	started := time.Now()
	if _, err := output(command); err != nil {
		return 0, 0, err
	}
	took := time.Since(started)

	count, err := output(exec.CommandContext(ctx, "sqlite3", database, "SELECT count(*) FROM links"))
	if err != nil {
		return 0, 0, err
	}
	rows, _ := strconv.ParseInt(strings.TrimSpace(string(count)), 10, 64) // What is no number gives 0, and fails below.
	if err := checkCount("rows of sqlite3", rows, int64(links), 0); err != nil {
		return 0, 0, err
	}
	size, err := sizeOf(database)
	if err != nil {
		return 0, 0, err
	}
	return took, size, nil
}
