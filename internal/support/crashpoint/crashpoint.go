// Package crashpoint names the moments at which the drill kills a node. Only a build with the tag "crashpoints" acts on
// them; in any other, Reach compiles to nothing.
package crashpoint

// Variable names the point at which such a build kills itself.
const Variable = "DRILL_CRASH_AT"

// Point is a step that a node must be able to die at.
type Point string

// Migrating is the moment at which a database has been raised to a new cluster version, but not yet committed.
const Migrating Point = "migrating"

// DamagedSetAside is the moment at which a damaged database has gone, and the copy is not in its place yet.
const DamagedSetAside Point = "damaged set aside"

// The steps of installing a snapshot, in order.
const (
	CopyArriving    Point = "copy arriving"
	CopyChecked     Point = "copy checked"
	DatabaseClosed  Point = "database closed"
	CopyRenamed     Point = "copy renamed"
	CopyInstalled   Point = "copy installed"
	SnapshotNoted   Point = "snapshot noted"
	OldLogDiscarded Point = "old log discarded"
)

// All lists the steps of installing a snapshot.
var All = []Point{CopyArriving, CopyChecked, DatabaseClosed, CopyRenamed, CopyInstalled, SnapshotNoted, OldLogDiscarded}

// The steps of a move between shards, in order. The leader of the shard main reaches each just after it has been done.
const (
	MoveRecorded  Point = "move recorded"
	MoveBegun     Point = "move begun"
	RowsCopied    Point = "rows copied"
	SlotsFrozen   Point = "slots frozen"
	RestCopied    Point = "rest copied"
	SlotsReleased Point = "slots released"
	SlotsOwned    Point = "slots owned"
	MapPublished  Point = "map published"
	VisitsPassed  Point = "visits passed"
	RowsDeleted   Point = "rows deleted"
	SourceDone    Point = "source done"
)

// OfMove lists the steps of a move. RowsCopied and RowsDeleted are reached after each batch of rows.
var OfMove = []Point{
	MoveRecorded, MoveBegun, RowsCopied, SlotsFrozen, RestCopied, SlotsReleased, SlotsOwned, MapPublished, VisitsPassed,
	RowsDeleted, SourceDone,
}
