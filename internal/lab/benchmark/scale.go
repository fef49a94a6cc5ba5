package benchmark

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"time"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/transfer/dataset"
)

const (
	shardsBeforeSplit = 4
	// absentSamples is how many aliases that don't exist each node is asked for.
	absentSamples = 200
)

// measureScale runs once, whatever the rounds, because it is meant for as many records as the disk takes.
func measureScale(ctx context.Context, r *run) error {
	fourShards := oneNode(r.Records).inShards(shardsBeforeSplit)
	c, err := r.clusters.startEmpty(ctx, fourShards)
	if err != nil {
		return err
	}
	imported, err := importStream(ctx, r, c)
	if err != nil {
		return err
	}
	r.report(row{work: "Import onto four shards of one node, s", skiff: samples{imported.seconds}})
	r.report(row{work: "most memory of the importer, MiB", skiff: samples{imported.peakMemory[len(c.Nodes)]}})
	if err := reportNodes(ctx, r, c, imported.peakMemory); err != nil {
		return err
	}
	if err := sampleAnswers(ctx, r, c); err != nil {
		return err
	}

	if err := splitOnce(ctx, r, c, imported); err != nil {
		return err
	}
	if err := sampleAnswers(ctx, r, c); err != nil {
		return err
	}
	return r.clusters.discard(fourShards)
}

// importStream generates the dataset as the importer reads it, which saves the space and the time for a file.
func importStream(ctx context.Context, r *run, c *cluster) (importResult, error) {
	reader, writer := io.Pipe()
	defer reader.Close() // This also ends the writer, if the import has failed.
	go func() {
		expiry := link.At(time.Now().AddDate(datasetLifeYears, 0, 0))
		writer.CloseWithError(dataset.Write(writer, r.Records, expiry))
	}()

	command := skiffCommand(ctx, c.Cluster, "import", "-", "--json", "--rejects", r.path("scale.rejects"))
	command.Stdin = reader
	// The importer sorts there, and the system's folder may be too small, or in memory.
	command.Env = append(command.Env, "TMPDIR="+r.Folder)
	return runImport(ctx, c, command, r.Records)
}

// splitOnce adds a shard, and checks that the cluster has as many links afterwards as were imported.
func splitOnce(ctx context.Context, r *run, c *cluster, imported importResult) error {
	if err := r.clusters.addShard(ctx, c, 1); err != nil {
		return err
	}
	if err := c.checkOnlyNewestShardGains(ctx); err != nil {
		return err
	}
	moved, err := c.rebalance(ctx)
	if err != nil {
		return err
	}
	after, err := c.awaitRest(ctx)
	if err != nil {
		return err
	}
	if uint64(after.links) != imported.links {
		return fmt.Errorf("%d links were imported, and after the split there are %.0f", imported.links, after.links)
	}

	r.report(row{
		work:     "From four shards to five, s; the import",
		skiff:    samples{moved.seconds},
		baseline: samples{imported.seconds},
	})
	var links spread
	links.add(moved, c.newestShard())
	links.report(r)
	return reportNodes(ctx, r, c, moved.peakMemory)
}

// reportNodes adds each node's links, the size of its data folder, and its peak of memory.
func reportNodes(ctx context.Context, r *run, c *cluster, peakMemory []float64) error {
	for i, node := range c.Nodes {
		metrics, err := scrape(ctx, node)
		if err != nil {
			return err
		}
		bytes, err := sizeOfFolder(string(node.Data))
		if err != nil {
			return err
		}
		r.report(row{work: node.Shard + ": links", skiff: samples{metrics.sum("skiff_links_stored")}})
		r.report(row{work: node.Shard + ": disk, MiB", skiff: samples{bytes / mebibyte}})
		r.report(row{work: node.Shard + ": most memory, MiB", skiff: samples{peakMemory[i]}})
	}
	return nil
}

// sizeOfFolder is in bytes.
func sizeOfFolder(folder string) (float64, error) {
	var total float64
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		size, err := sizeOf(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil // The node has deleted it meanwhile.
		}
		total += size
		return err
	})
	return total, err
}

// sampleAnswers asks every node for random links of all shards, and for some that don't exist. Any wrong answer fails.
func sampleAnswers(ctx context.Context, r *run, c *cluster) error {
	report, err := checkedLoad{reads: 1, uniform: true}.run(ctx, c, r.Duration/2)
	if err != nil {
		return err
	}
	if report.Reads.Count == 0 {
		return errors.New("no link was sampled")
	}
	for _, node := range c.Nodes {
		for number := range absentSamples {
			// No alias of the dataset is this long.
			alias := fmt.Sprintf("absent%s%d", node.ID, number)
			got, err := get(ctx, node.Plain, alias)
			if err != nil {
				return err
			}
			if got.status != http.StatusNotFound {
				return fmt.Errorf("%s answered %d for %s, which does not exist", node.ID, got.status, alias)
			}
		}
	}
	r.report(row{work: "random links sampled, all right", skiff: samples{float64(report.Reads.Count)}})
	r.report(row{work: "those reads a second", skiff: samples{report.Throughput}})
	return nil
}
