package cluster

import "github.com/skiff/skiff/cluster/internal/fault"

var (
	// ErrNoQuorum means that no leader answered in time. A write that ends so may still take effect.
	ErrNoQuorum = fault.ErrNoQuorum
	// ErrBehind means that this node could not catch up in time.
	ErrBehind = fault.ErrBehind
	// ErrOverloaded refuses a write because too many are waiting to be applied.
	ErrOverloaded = fault.ErrOverloaded
	// ErrDiskLow refuses a write that would use up the reserve of free space.
	ErrDiskLow = fault.ErrDiskLow
	// ErrClock refuses a write whose time can't be trusted.
	ErrClock = fault.ErrClock
	// ErrRefused is wrapped by the refusal of a change to the cluster, and of an entry that it can't apply.
	ErrRefused = fault.ErrRefused
	// ErrFewCompared ends a comparison of the replicas that has found no fault, but in which no majority took part.
	ErrFewCompared = fault.ErrFewCompared
	// ErrRemoved stops a node that is no longer a member.
	ErrRemoved = fault.ErrRemoved
	// ErrRestart stops a node that mends its data folder at its next start.
	ErrRestart = fault.ErrRestart
)
