package status

// MainShard is the name of the shard that every cluster has.
const MainShard = "main"

// ShardStatus is one shard: a group of nodes that hold the same part of the links.
type ShardStatus struct {
	Name string `json:"name"`
	// Leader is the id of its leader, or "" if there is none.
	Leader string `json:"leader"`
	// Slots is how many of the 4,096 slots it owns. Each link belongs to one slot.
	Slots int `json:"slots"`
	// Links counts the links of those slots. It is 0 while none of the shard's nodes answers.
	Links int64 `json:"links"`
	// Draining means that it is being emptied, and will then be retired.
	Draining bool `json:"draining,omitempty"`
}

// Shard finds a shard by its name.
func (s ClusterStatus) Shard(name string) (ShardStatus, bool) {
	for _, shard := range s.Shards {
		if shard.Name == name {
			return shard, true
		}
	}
	return ShardStatus{}, false
}

// LeaderOf gives the id of the leader of a node's shard, or "" if there is none.
func (s ClusterStatus) LeaderOf(node NodeStatus) string {
	if shard, found := s.Shard(node.Shard); found {
		return shard.Leader
	}
	return s.Leader // A node of the first release names no shards.
}

// Rebalance is the work that is left until the links are spread as an operator has asked.
type Rebalance struct {
	// Moves has the moves that are left, in order. Only the first may be under way. With none left, a shard may still have
	// to be retired.
	Moves []Move `json:"moves"`
	// Problem says why the rebalance is not getting on just now, if it is not. It goes on by itself once that is mended.
	// In a dry run, it says why the rebalance would be refused.
	Problem string `json:"problem,omitempty"`
}

// Move takes some slots, with their links, from one shard to another.
type Move struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Slots int    `json:"slots"`
	// Links is about how many links those slots have.
	Links int64 `json:"links"`

	Stage MoveStage `json:"stage" enum:"waiting,copying,switching,cleaning"`
	// LinksDone is how many links have been copied, or in the last stage how many of the old copies have been deleted.
	LinksDone int64 `json:"links_done"`
}

// MoveStage says how far a move has come.
type MoveStage string

// The stages of a move, in order.
const (
	// Waiting means that the move has not begun.
	Waiting MoveStage = "waiting"
	// Copying means that the links are being copied, while their old shard goes on serving them.
	Copying MoveStage = "copying"
	// Switching is the moment in which the slots change hands, and writes to them wait.
	Switching MoveStage = "switching"
	// Cleaning means that the new shard serves the links, and the old one is deleting its copies.
	Cleaning MoveStage = "cleaning"
)
