package fsm

import (
	"fmt"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
)

// ShardsVersion is the cluster version that shards need.
const ShardsVersion = 2

// ofShards is part of each command that only a cluster with shards has.
type ofShards struct{}

func (ofShards) neededVersion() int { return ShardsVersion }

// Holding gives what this node's shard owns, or nil if the cluster has never added a shard.
func (m *Machine) Holding() *directory.Holding {
	return m.state.Load().Holding
}

// Directory gives this replica's list of shards, or nil if the cluster has never added one.
func (m *Machine) Directory() *directory.Directory {
	return m.shards.Load()
}

// MoveSteps counts the steps of moves that this node has applied since it started.
func (m *Machine) MoveSteps() int64 {
	return m.moveSteps.Load()
}

func (a *application) isSharded() bool {
	return a.tx.Holding() != nil
}

// checkWritable refuses a command for a link that the shard does not own, or has frozen.
//
// Senders only guess where a link is. This check, in the same transaction as the write, is what keeps two shards from
// both taking writes for it.
func (a *application) checkWritable(key link.Key) error {
	if !a.tx.Holding().TakesWritesTo(key) {
		return ErrNotMine
	}
	return nil
}

// editDirectory gives a copy of the directory, for putDirectory.
func (a *application) editDirectory() (*directory.Directory, error) {
	if a.shards == nil {
		return nil, ErrNoShard
	}
	return a.shards.Clone(), nil
}

func (a *application) putDirectory(edited *directory.Directory) (*directory.Directory, error) {
	edited.Revision++
	if err := a.tx.PutDirectory(edited); err != nil {
		return nil, fmt.Errorf("store directory: %w", err)
	}
	a.shards = edited
	return edited, nil
}

func (a *application) putHolding(holding directory.Holding) error {
	if err := a.tx.PutHolding(holding); err != nil {
		return fmt.Errorf("store holding: %w", err)
	}
	return nil
}

// FoundShard lists a new, empty shard, and returns the directory. It is safe to repeat.
//
// Only the node whose FoundShard succeeds may begin the shard's Raft group. A wiped node has a new id, and is refused. So
// no shard ever has two groups.
type FoundShard struct {
	ofShards
	Name    string           `cbor:"1,keyasint"`
	Founder directory.Member `cbor:"2,keyasint"`
	// Family and MainMembers are for the directory of a cluster that has none yet.
	Family      string             `cbor:"3,keyasint"`
	MainMembers []directory.Member `cbor:"4,keyasint"`
}

func (FoundShard) kind() kind { return kindFoundShard }

func (c FoundShard) apply(a *application) (*directory.Directory, error) {
	edited := directory.New(c.Family, a.now, c.MainMembers)
	if a.shards != nil {
		edited = a.shards.Clone()
	}

	if listed := edited.Named(c.Name); listed != nil {
		isRepeat := c.Name != directory.Main && len(listed.Members) == 1 && listed.Members[0].ID == c.Founder.ID
		if isRepeat {
			return edited, nil
		}
		return nil, ErrShardExists
	}
	if len(edited.Shards) >= directory.MaxShards {
		return nil, ErrTooManyShards
	}

	if a.shards == nil {
		if err := a.becomeMain(edited.Shards[0]); err != nil {
			return nil, err
		}
	}
	edited.Add(directory.Shard{Name: c.Name, Founded: a.now, Members: []directory.Member{c.Founder}})
	return a.putDirectory(edited)
}

func (a *application) becomeMain(main directory.Shard) error {
	if err := a.tx.StartSharingCatalogue(); err != nil {
		return fmt.Errorf("share catalogue: %w", err)
	}
	return a.putHolding(directory.Holding{
		Shard:        main.Name,
		Founded:      main.Founded,
		Slots:        main.Slots,
		Catalogue:    directory.Stamp{Origin: main.Founded},
		HasCatalogue: true,
	})
}

// BecomeShard is the first command of each shard but main. It is safe to repeat.
type BecomeShard struct {
	ofShards
	Name string `cbor:"1,keyasint"`
	// Directory is what FoundShard has returned. With it, the shard finds main.
	Directory directory.Directory `cbor:"2,keyasint"`
}

func (BecomeShard) kind() kind { return kindBecomeShard }

func (c BecomeShard) apply(a *application) (struct{}, error) {
	if a.isSharded() {
		return struct{}{}, nil
	}
	listed := c.Directory.Named(c.Name)
	if listed == nil || c.Name == directory.Main || a.tx.OwnedLinks() > 0 {
		return struct{}{}, ErrNoShard
	}

	a.shards = &c.Directory
	if err := a.tx.PutDirectory(a.shards); err != nil {
		return struct{}{}, fmt.Errorf("store directory: %w", err)
	}
	return struct{}{}, a.putHolding(directory.Holding{Shard: c.Name, Founded: listed.Founded})
}

// AnnounceShard records who the members of a shard are. It is safe to repeat.
//
// It is also how a shard that was recovered from one survivor takes the place of its old group.
type AnnounceShard struct {
	ofShards
	Holding directory.Holding  `cbor:"1,keyasint"`
	Members []directory.Member `cbor:"2,keyasint"`
	// Heard is only set by a recovered main. It is the newest directory that the other shards have, which may be later than
	// the survivor's own.
	Heard *directory.Directory `cbor:"3,keyasint,omitempty"`
}

func (AnnounceShard) kind() kind { return kindAnnounceShard }

func (c AnnounceShard) apply(a *application) (*directory.Directory, error) {
	edited, err := a.editDirectory()
	if err != nil {
		return nil, err
	}
	if c.Heard.Stamp().IsAfter(edited.Stamp()) {
		edited = c.Heard.Clone()
	}
	listed := edited.Named(c.Holding.Shard)
	if listed == nil || c.Holding.Founded < listed.Founded {
		return nil, ErrNoShard
	}

	isRecovered := c.Holding.Founded > listed.Founded
	if isRecovered && hasMissedMove(c.Holding, *listed, edited.Move) {
		return nil, ErrStaleSurvivor
	}
	if isRecovered && listed.Name == directory.Main {
		// Other shards may have links of users and domains that the survivor has never heard of. No new one must get their
		// ids. The gap grows with the time, so that the next recovery from the same state leaves a larger one.
		if err := a.tx.SkipIDs(a.now.UTC().Unix() / 10); err != nil {
			return nil, fmt.Errorf("skip ids: %w", err)
		}
	}

	listed.Founded = c.Holding.Founded
	listed.Members = c.Members
	return a.putDirectory(edited)
}

// hasMissedMove reports whether a survivor would serve links that are another shard's, or lack some of its own. What it has
// missed of the move that is under way does not count, as the driver sees to that.
func hasMissedMove(survivor directory.Holding, listed directory.Shard, underWay *directory.Move) bool {
	var current directory.Move
	if underWay.Involves(listed.Name) {
		current = *underWay
	}
	if survivor.IsMoving() && survivor.Part.Move.ID != current.ID {
		return true
	}
	return survivor.Slots.Without(current.Slots) != listed.Slots.Without(current.Slots)
}

// nextNumber gives a number above the last. It goes by the time if it can, so that a survivor of main that has missed the
// last numbers does not give them out again.
func nextNumber(last uint64, now link.Time) uint64 {
	return max(last+1, uint64(now))
}
