package benchmark

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skiff/skiff/internal/lab/launch"
)

// fewLinks is the size of a small cluster, which is the baseline of a full one.
const fewLinks = 10_000

// shape is how many nodes hold how many records.
type shape struct {
	shards int
	// nodes is how many each shard has.
	nodes   int
	records uint64
	// isBaseline means that the nodes run the build that Skiff is compared with.
	isBaseline bool
}

func oneNode(records uint64) shape {
	return shape{shards: 1, nodes: 1, records: records}
}

func threeNodes(records uint64) shape {
	return shape{shards: 1, nodes: 3, records: records}
}

// inShards gives a shape with that many shards like this one, which share the records.
func (s shape) inShards(count int) shape {
	s.shards = count
	return s
}

func (s shape) onBaseline() shape {
	s.isBaseline = true
	return s
}

// datasetName is the same for the shapes that load the same links.
func (s shape) datasetName() string {
	return fmt.Sprintf("%d-nodes-%d", s.nodes, s.records)
}

// name is that of the shape's folder.
func (s shape) name() string {
	name := s.datasetName()
	if s.shards > 1 {
		name = fmt.Sprintf("%d-shards-of-%s", s.shards, name)
	}
	if s.isBaseline {
		name += "-baseline"
	}
	return name
}

// clusterPool keeps one loaded cluster of each shape from part to part, because loading one takes minutes.
type clusterPool struct {
	binary, baseline, folder string
	ports                    *launch.Ports
	loaded                   map[shape]*cluster
}

func newClusterPool(options Options, ports *launch.Ports) *clusterPool {
	return &clusterPool{
		binary:   options.Binary,
		baseline: options.Baseline,
		folder:   options.Folder,
		ports:    ports,
		loaded:   map[shape]*cluster{},
	}
}

// start gives a newly started cluster of that shape, which is loaded only the first time.
func (p *clusterPool) start(ctx context.Context, s shape, flags ...string) (*cluster, error) {
	c, err := p.ensureLoaded(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := c.restart(ctx, flags...); err != nil {
		return nil, err
	}
	return c, nil
}

func (p *clusterPool) ensureLoaded(ctx context.Context, s shape) (*cluster, error) {
	if p.loaded[s] == nil {
		if _, err := p.reload(ctx, s); err != nil {
			return nil, err
		}
	}
	return p.loaded[s], nil
}

// reload makes a new cluster of that shape in place of any earlier one, imports its dataset, and leaves it stopped.
// The flags are those that the nodes have meanwhile.
func (p *clusterPool) reload(ctx context.Context, s shape, flags ...string) (importResult, error) {
	datasetPath, err := ensureDataset(p.folder, s)
	if err != nil {
		return importResult{}, err
	}
	c, err := p.startEmpty(ctx, s, flags...)
	if err != nil {
		return importResult{}, err
	}
	defer c.Stop()
	result, err := importFile(ctx, c, datasetPath, s.records)
	if err != nil {
		return importResult{}, err
	}
	if s.nodes == 1 {
		// A lone node has both cores for its import, and one from then on. The node of another shard stands for another
		// machine, as wrk does, and so shares wrk's core.
		c.Nodes[0].Wrapper = pinTo(serverCore)
		for _, other := range c.Nodes[1:] {
			other.Wrapper = pinTo(clientCore)
		}
	}
	return result, nil
}

// startEmpty makes a new cluster of that shape in place of any earlier one, and gives each shard its slots.
func (p *clusterPool) startEmpty(ctx context.Context, s shape, flags ...string) (*cluster, error) {
	c, err := p.newCluster(s)
	if err != nil {
		return nil, err
	}
	p.loaded[s] = c
	if err := c.restart(ctx, flags...); err != nil {
		return nil, err
	}
	if s.shards > 1 {
		if _, err := c.rebalance(ctx); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// discard stops a cluster that no longer has its shape, and frees its disk space.
func (p *clusterPool) discard(s shape) error {
	p.loaded[s].Stop()
	delete(p.loaded, s)
	return os.RemoveAll(filepath.Join(p.folder, s.name()))
}

// newCluster describes a cluster, and gives it an empty folder.
func (p *clusterPool) newCluster(s shape) (*cluster, error) {
	folder := filepath.Join(p.folder, s.name())
	if err := os.RemoveAll(folder); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}

	addresses, err := p.freeAddresses(s.shards * s.nodes)
	if err != nil {
		return nil, err
	}
	config := launch.Config{Addresses: addresses, Shards: s.shards, DataFolder: folder, LogFolder: folder, Binary: p.binary}
	if s.isBaseline {
		config.Binary = p.baseline
	}
	return &cluster{Cluster: launch.NewCluster(config), records: s.records}, nil
}

// addShard starts the nodes of one more shard, which has no links yet, and waits until they are at rest.
func (p *clusterPool) addShard(ctx context.Context, c *cluster, nodes int) error {
	addresses, err := p.freeAddresses(nodes)
	if err != nil {
		return err
	}
	for _, node := range c.AddShard(addresses) {
		if err := node.Start(); err != nil {
			return err
		}
	}
	_, err = c.awaitRest(ctx)
	return err
}

func (p *clusterPool) freeAddresses(nodes int) ([]launch.Addresses, error) {
	var all []launch.Addresses
	for range nodes {
		addresses, err := launch.FreeAddresses(p.ports)
		if err != nil {
			return nil, err
		}
		addresses.Metrics, err = p.ports.Next()
		if err != nil {
			return nil, err
		}
		all = append(all, addresses)
	}
	return all, nil
}

func (p *clusterPool) stopAll() {
	for _, c := range p.loaded {
		c.Stop()
	}
}
