package drill

// Duty is what a node owes its clients during a phase. Whatever its duty, no answer that it gives may be wrong.
type Duty int

// The duties, the strictest first.
const (
	// Everything is the duty of a node with a quorum: to answer every request.
	Everything Duty = iota
	// HeldLinks is that of a node without one: to serve what it holds at once, and to refuse the rest in time.
	HeldLinks
	// Refusal is the duty for a link whose shard may be out of the node's reach: to answer or to refuse, in time. No
	// scenario declares it. It follows from the duties of that shard's nodes.
	Refusal
	// Nothing is that of a node that is dead, frozen or catching up.
	Nothing
)

// Duties has the duty of each node.
type Duties [maxNodes]Duty

// allNodes gives every node the same duty.
func allNodes(duty Duty) Duties {
	var duties Duties
	for node := range duties {
		duties[node] = duty
	}
	return duties
}

// except returns the duties with that of one node changed.
func (d Duties) except(node int, duty Duty) Duties {
	d[node] = duty
	return d
}

// exceptAll returns the duties with those of some nodes changed.
func (d Duties) exceptAll(nodes []int, duty Duty) Duties {
	for _, node := range nodes {
		d[node] = duty
	}
	return d
}

// ofShard gives what a shard owes, which is what the best of its nodes does.
func (d Duties) ofShard(nodes []int) Duty {
	strictest := Nothing
	for _, node := range nodes {
		strictest = min(strictest, d[node])
	}
	return strictest
}

// through gives what a node owes for a request that needs the shards, each of which is listed once.
func (d Duties) through(voters Voters, node int, shards []int) Duty {
	if d[node] == Nothing {
		return Nothing
	}
	shardsDuty := Everything
	for _, shard := range shards {
		shardsDuty = max(shardsDuty, d.ofShard(voters.nodesOf(shard)))
	}
	if d[node] == Everything && shardsDuty == Everything {
		return Everything
	}

	// Without a quorum, nobody is sure to hold a link that is between two shards.
	if len(shards) > 1 || shardsDuty == Nothing {
		return Refusal
	}
	// A node without a quorum may be cut off from the other shards too.
	if d[node] == HeldLinks && shards[0] != voters.shardOf(node) {
		return Refusal
	}
	return HeldLinks
}

// mildestDuty gives the least that a node owed, at any moment of a span, for a request that needs the shards.
func (h *History) mildestDuty(node int, shards []int, span Span) Duty {
	mildest := Everything
	for _, phase := range h.phasesDuring(span.Start, span.End) {
		mildest = max(mildest, phase.Duties.through(h.Voters, node, shards))
	}
	return mildest
}

// dutyFor gives the least that a node owed during a request for the alias, or for a path that starts with it.
func (h *History) dutyFor(node int, alias string, request Span) Duty {
	return h.mildestDuty(node, h.shardsNeeded(alias, request), request)
}

// owesWriteToAllShards reports whether a node had to take a write that may need any shard.
func (h *History) owesWriteToAllShards(node int, write Span) bool {
	return h.mildestDuty(node, h.shardsInUse(write), write) == Everything
}
