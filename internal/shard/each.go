package shard

import "sync"

// Each holds one value for each shard, which it makes when that is first needed. So one shard that is down can't use up
// what the requests to the others need.
type Each[T any] struct {
	// Make gives the value for a shard.
	Make func(shard string) *T
	// values maps a shard's name to its *T.
	values sync.Map
}

// Of gives a shard's value.
func (e *Each[T]) Of(shard string) *T {
	value, found := e.values.Load(shard)
	if !found {
		value, _ = e.values.LoadOrStore(shard, e.Make(shard))
	}
	return value.(*T)
}
