package cluster

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRequestIsBoundedInBytesAndVouchesOnlyForItself(t *testing.T) {
	request := &raft.AppendEntriesRequest{PrevLogEntry: 10, LeaderCommitIndex: 99}
	for range maxAppendEntries {
		request.Entries = append(request.Entries, &raft.Log{Data: make([]byte, MaxEntryBytes)})
	}
	limitRequest(request)
	assert.Len(t, request.Entries, maxAppendBytes/MaxEntryBytes)
	assert.EqualValues(t, 10+len(request.Entries), request.LeaderCommitIndex)
}

func TestHeartbeatsGoThroughRaftsLoopAndNothingIsPipelined(t *testing.T) {
	leader, followers := startThree(t)
	to := followers[0]
	to.transport.SetHeartbeatHandler(func(rpc raft.RPC) { rpc.Respond(nil, assert.AnError) })
	heartbeat := &raft.AppendEntriesRequest{
		RPCHeader: raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, ID: []byte(leader.self.ID), Addr: []byte(raftAddress(leader.self))},
		Term:      leader.term(),
	}
	require.NoError(t, leader.transport.AppendEntries(raft.ServerID(to.self.ID), raftAddress(to.self), heartbeat, &raft.AppendEntriesResponse{}))

	_, err := leader.transport.AppendEntriesPipeline(raft.ServerID(to.self.ID), raftAddress(to.self))
	require.ErrorIs(t, err, raft.ErrPipelineReplicationNotSupported)
}

func TestRaftNeverSeesAFollowersFailures(t *testing.T) {
	leader, followers := startThree(t)
	attempts := 0
	require.NoError(t, leader.transport.persist(raft.ServerID(followers[0].self.ID), leader.term(), func(context.Context) error {
		if attempts++; attempts < 4 {
			return assert.AnError
		}
		return nil
	}))
	fail := func(context.Context) error { return assert.AnError }
	require.ErrorIs(t, leader.transport.persist("removed", leader.term(), fail), errNotLeads)
	require.ErrorIs(t, leader.transport.persist(raft.ServerID(followers[0].self.ID), leader.term()-1, fail), errNotLeads)
}

func TestLogThatASnapshotHasOvertakenIsDropped(t *testing.T) {
	log := openNode(t, "node", "127.0.0.1:1", nil).log
	for _, step := range []struct{ append, wantFirst uint64 }{{1, 1}, {2, 1}, {9, 9}} {
		require.NoError(t, log.StoreLog(&raft.Log{Index: step.append}))
		first, err := log.FirstIndex()
		require.NoError(t, err)
		assert.Equal(t, step.wantFirst, first)
	}
	require.ErrorIs(t, log.GetLog(2, &raft.Log{}), raft.ErrLogNotFound)
}

func TestSnapshotAheadOfTheDatabaseIsNotRecorded(t *testing.T) {
	n := openNode(t, "node", "127.0.0.1:1", nil)
	sink, err := (&snapshotStore{n.identity, n.config.Machine}).Create(1, 7, 1, raft.Configuration{}, 1, nil)
	require.NoError(t, err)
	require.ErrorContains(t, sink.Close(), "short of snapshot 7")
	assert.Nil(t, n.identity.get().Snapshot)
}

func TestCopyHoldsTheLogButNotAnImport(t *testing.T) {
	var p progress
	p.set("gone", followerProgress{index: 1, at: time.Now().Add(-connectedFor)})
	release := p.holdLog("behind", 5)
	assert.EqualValues(t, 5, p.neededFrom())
	assert.Equal(t, uint64(math.MaxUint64), p.slowest())
	release()
	assert.EqualValues(t, 5, p.slowest())
}

type hungFuture chan struct{}

func (f hungFuture) Error() error {
	<-f
	return nil
}

func TestHungFutureIsNotWaitedFor(t *testing.T) {
	future := make(hungFuture)
	defer close(future)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, awaitFuture(ctx, future), context.Canceled)
}
