package drill

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/lab/spoil"
	"github.com/skiff/skiff/internal/support/lists"
)

const (
	// aimedLinks is how many links are damaged on purpose, and then asked for. Random damage would seldom meet a request.
	aimedLinks = 5
	// The most that is damaged at random, in one file.
	maxFlippedBits = 30
	maxZeroedPages = 5
)

// harm damages a node's files. It gets some URLs that the node holds.
type harm func(in *injector, node *launch.Node, urls []string) error

func damageFaults() []nodeFault {
	faults := []nodeFault{
		{name: "flip-bits", run: damageWith(flipBits), about: "flip bits in the database of %s"},
		{name: "zero-pages", run: damageWith(zeroPages), about: "zero pages of the database of %s"},
		{name: "damage-log", run: damageWith(damageLog), about: "flip bits or zero pages in the Raft log of %s, or cut it off"},
	}
	for i := range faults {
		faults[i].about += ", at rest or while it runs"
		faults[i].needsLastingShard = true
	}
	return append(faults, nodeFault{
		name:              "flip-urls",
		run:               flipURLs,
		about:             "flip a bit in some URLs of %s, and start it cut off from the others",
		needsLastingShard: true,
	})
}

// databaseFiles has the write-ahead log too, in which a new link may still be.
func databaseFiles(node *launch.Node) []string {
	return []string{node.Data.Database(), node.Data.Database() + "-wal"}
}

// harmEach goes on if a file lacks a text, or is missing.
func harmEach(paths, texts []string, harmOne func(path, text string) error) error {
	for _, path := range paths {
		for _, text := range texts {
			err := harmOne(path, text)
			if err != nil && !errors.Is(err, spoil.ErrNotFound) && !errors.Is(err, os.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func flipBits(in *injector, node *launch.Node, urls []string) error {
	if err := harmEach(databaseFiles(node), urls, spoil.Text); err != nil {
		return err
	}
	return spoil.Bits(node.Data.Database(), in.random, 1+in.random.IntN(maxFlippedBits))
}

func zeroPages(in *injector, node *launch.Node, urls []string) error {
	if err := harmEach([]string{node.Data.Database()}, urls, spoil.PagesWith); err != nil {
		return err
	}
	return spoil.Pages(node.Data.Database(), in.random, 1+in.random.IntN(maxZeroedPages))
}

func damageLog(in *injector, node *launch.Node, _ []string) error {
	path := node.Data.RaftLog()
	switch in.random.IntN(3) {
	case 0:
		return spoil.Bits(path, in.random, 1+in.random.IntN(maxFlippedBits))
	case 1:
		return spoil.Pages(path, in.random, 1+in.random.IntN(maxZeroedPages))
	default:
		const keptPages = 8
		return os.Truncate(path, in.random.Int64N(keptPages*spoil.PageBytes))
	}
}

// damageWith excuses the victim from answering, but from no wrong answer. It has to heal by itself.
func damageWith(harmFiles harm) func(context.Context, *injector, int) error {
	return func(ctx context.Context, in *injector, victim int) error {
		node := in.cluster.Nodes[victim]
		aimed := in.aimAt(victim)
		isAtRest := in.random.IntN(2) == 0
		if isAtRest {
			node.Process.Kill()
		}
		if err := harmFiles(in, node, urlsOf(aimed)); err != nil {
			return err
		}
		if !isAtRest {
			in.askFor(victim, aimed)
			in.letFaultLast(ctx)
			if err := node.Process.CheckRunning(); err != nil {
				return err
			}
			// Its memory may hide the damage from it, and its next scrub may be far off. A start brings both out.
			node.Process.Kill()
		}

		if err := in.restartAndAsk(ctx, victim, aimed); err != nil {
			return err
		}
		return in.awaitHealed(ctx, victim)
	}
}

// flipURLs leaves the links' own checksums as the only guard. The database still opens, and no other replica can be asked.
func flipURLs(ctx context.Context, in *injector, victim int) error {
	node := in.cluster.Nodes[victim]
	aimed := in.aimAt(victim)
	// A clean stop empties the write-ahead log, whose own checksums would find a flip first.
	node.Process.Signal(syscall.SIGTERM)
	node.Process.AwaitStop()
	if err := harmEach([]string{node.Data.Database()}, urlsOf(aimed), spoil.Text); err != nil {
		return err
	}

	in.network.setConditions(in.isolationOf(victim))
	if err := in.restartAndAsk(ctx, victim, aimed); err != nil {
		return err
	}
	in.network.setConditions(conditions{})
	if err := in.awaitHealed(ctx, victim); err != nil {
		return err
	}

	setAside, err := filesSetAside(node)
	if err != nil {
		return err
	}
	// With shards, all the links that were aimed at may be in the others.
	if len(setAside) == 0 && in.cluster.shards == 1 {
		return fmt.Errorf("%s has replaced no file, so the damage was either not done or not found", nodeName(victim))
	}
	return nil
}

func filesSetAside(node *launch.Node) ([]string, error) {
	return filepath.Glob(filepath.Join(string(node.Data), "*.damaged-*"))
}

// aimAt comes before any damage. It excuses the victim from answering, and picks the links to damage on purpose.
func (in *injector) aimAt(victim int) []Request {
	in.damaged = append(in.damaged, victim)
	in.expect(allNodes(Everything).except(victim, Nothing))
	return in.traffic.plain.pickOldCreates(aimedLinks)
}

func urlsOf(creates []Request) []string {
	return lists.Convert(creates, func(create Request) string { return create.URL })
}

// restartAndAsk asks as soon as the node answers, which may be before it has found the damage.
func (in *injector) restartAndAsk(ctx context.Context, victim int, aimed []Request) error {
	if err := in.restartAfterCrash(victim); err != nil {
		return err
	}
	if err := in.cluster.awaitHealthy(ctx, victim); err != nil {
		return err
	}
	in.askFor(victim, aimed)
	return nil
}

// askFor asks for all at once, as each refusal may take seconds.
func (in *injector) askFor(node int, creates []Request) {
	var asking sync.WaitGroup
	for _, create := range creates {
		asking.Go(func() { in.traffic.plain.lookUp(node, create.Body) })
	}
	asking.Wait()
}

// awaitHealed returns once the node has been scrubbed and compared since it started, and knows of no damage.
func (in *injector) awaitHealed(ctx context.Context, node int) error {
	if err := in.cluster.awaitMetricAtLeast(ctx, node, "skiff_scrub_last_pass_timestamp_seconds", 1); err != nil {
		return err
	}
	if err := in.cluster.awaitMetricZero(ctx, node, "skiff_damage_findings"); err != nil {
		return err
	}
	if err := in.cluster.awaitWhole(ctx); err != nil {
		return err
	}
	// Both ends of a backup are checked, and the sender compares all of it with the other replicas.
	return await(ctx, func() error {
		if _, err := in.cluster.nodeOperators[node].Backup(ctx, io.Discard); err != nil {
			return fmt.Errorf("%s gives no backup: %w", nodeName(node), err)
		}
		return nil
	})
}

// clearFilesSetAside counts and deletes those, as an operator would.
func (in *injector) clearFilesSetAside() error {
	for index, node := range in.cluster.Nodes {
		paths, err := filesSetAside(node)
		if err != nil {
			return err
		}
		for _, path := range paths {
			if err := os.Remove(path); err != nil {
				return err
			}
			isWriteAheadLog := strings.HasSuffix(path, "-wal")
			switch {
			case isWriteAheadLog:
			case slices.Contains(in.damaged, index):
				in.history.Replaced++
			default:
				alarm := FalseAlarm{Node: index, File: filepath.Base(path), NoticedAt: in.clock.now()}
				in.history.FalseAlarms = append(in.history.FalseAlarms, alarm)
			}
		}
	}
	return nil
}
