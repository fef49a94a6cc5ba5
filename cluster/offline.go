package cluster

import "github.com/skiff/skiff/cluster/internal/storage"

// LogTail describes the end of a stopped node's log.
type LogTail = storage.LogTail

// InspectLog reads a stopped node's log at path, for a database that is at the applied index.
func InspectLog(path string, applied uint64) (LogTail, error) {
	return storage.InspectLog(path, applied)
}

// MarkToForceNewCluster makes the stopped node whose log is at path begin a new cluster around its database at its next
// start, whatever its settings. Restoring a backup and recovering from one survivor both end with this.
func MarkToForceNewCluster(path string) error {
	return storage.MarkToForceNewCluster(path, "")
}

// MarkToForceNewShard is MarkToForceNewCluster for a database that is of the named shard.
func MarkToForceNewShard(path, shard string) error {
	return storage.MarkToForceNewCluster(path, shard)
}

// MarkToRefound is the released name of MarkToForceNewCluster.
func MarkToRefound(path string) error {
	return MarkToForceNewCluster(path)
}

// CanRefill reports whether the stopped node whose log is at path could get its whole database back: from that log, or from
// other nodes.
func CanRefill(path string) (bool, error) {
	return storage.CanRefill(path)
}
