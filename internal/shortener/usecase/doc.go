// Package usecase has what the use cases of several subjects share: who is calling, how a request is refused, which
// targets are allowed, and the way to the replicated state.
//
// That way is the same on every node. A write goes through the log, in a client session, so it runs once however often
// it is sent. Its credential and rights are checked again when it is applied, by package fsm. A read goes to a
// replica of the link's shard, and whatever is not found there is confirmed with its leader before it is denied.
package usecase
