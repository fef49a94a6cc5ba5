package store

import "github.com/skiff/skiff/internal/shard/directory"

// shardsFormat is the first format that has the tables of shards.
const shardsFormat = 2

func (r Reader) holding(format int) (*directory.Holding, error) {
	if format < shardsFormat {
		return nil, nil
	}
	holding, _, err := queryOne(r, scanChecked[directory.Holding], `SELECT holding FROM holding`)
	return holding, err
}

// Holding is what the shard owns at this point of the transaction. It must not be changed.
func (tx *Tx) Holding() *directory.Holding {
	return tx.state.Holding
}

// PutHolding stores what the shard owns.
func (tx *Tx) PutHolding(holding directory.Holding) error {
	tx.state.Holding = &holding
	return tx.exec(`REPLACE INTO holding (id, holding) VALUES (1, ?)`, asChecked(&holding))
}

// Directory gives the list of shards, or nil if the cluster has never added one.
func (r Reader) Directory() (*directory.Directory, error) {
	format, err := r.readFormat()
	if err != nil || format < shardsFormat {
		return nil, err
	}
	shards, _, err := queryOne(r, scanChecked[directory.Directory], `SELECT directory FROM directory`)
	return shards, err
}

// PutDirectory stores the list of shards.
func (tx *Tx) PutDirectory(shards *directory.Directory) error {
	return tx.exec(`REPLACE INTO directory (id, directory) VALUES (1, ?)`, asChecked(shards))
}
