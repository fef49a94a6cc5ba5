package drill

import (
	"context"
	"fmt"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/slot"
)

// census is where the links are, according to the shards' databases. It takes nothing from Skiff's own map of slots.
type census struct {
	placement Placement
	// linksBySlot and keys include the links of the traffic, which goes on while they are read.
	linksBySlot [slot.Count]int
	keys        map[link.Key]bool
}

// takeCensus reads the database of each shard's leader. No move may be under way. It fails if a slot has links in two
// shards, as it has if any link is in two.
func takeCensus(ctx context.Context, c *cluster) (*census, error) {
	found := &census{keys: map[link.Key]bool{}}
	for shard := range c.shards {
		leader := c.Nodes[c.leaders[shard]]
		keys, err := readKeys(ctx, leader.Data.Database())
		if err != nil {
			return nil, fmt.Errorf("read the database of %s: %w", leader.ID, err)
		}
		for _, key := range keys {
			if err := found.add(key, shard); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

func (c *census) add(key link.Key, shard int) error {
	itsSlot := slot.Of(key)
	earlierShard := int(c.placement[itsSlot])
	if c.linksBySlot[itsSlot] > 0 && earlierShard != shard {
		return fmt.Errorf("%s has the link %s, and %s has links of the same slot",
			shardName(shard), key, shardName(earlierShard))
	}
	c.placement[itsSlot] = uint8(shard)
	c.linksBySlot[itsSlot]++
	c.keys[key] = true
	return nil
}

// requireAll checks that some shard has each of the aliases, which are of the default domain.
func (c *census) requireAll(aliases []string) error {
	for _, alias := range aliases {
		if !c.keys[link.Key(alias)] {
			return fmt.Errorf("no shard has the link %s", alias)
		}
	}
	return nil
}
