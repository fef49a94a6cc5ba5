package health

import (
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/assert"

	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/internal/peer"
)

var threeVoters = roster.Of(roster.Configuration(peer.Target{ID: "a"}, peer.Target{ID: "b"}, peer.Target{ID: "c"}))

type reports = map[peer.ID]Report

func TestAtMostOneNodeStands(t *testing.T) {
	orphan := func(role raft.RaftState, term, index uint64) Report {
		return Report{InCluster: true, Role: role, Leaderless: true, Term: 2, LastTerm: term, LastIndex: index}
	}
	follower := orphan(raft.Follower, 2, 5)
	for name, test := range map[string]struct {
		reports reports
		want    []peer.ID
	}{
		"equal logs":            {reports{"b": follower, "c": follower}, []peer.ID{"b"}},
		"longer log":            {reports{"b": follower, "c": orphan(raft.Follower, 2, 6)}, []peer.ID{"c"}},
		"later term":            {reports{"b": orphan(raft.Follower, 1, 9), "c": follower}, []peer.ID{"c"}},
		"already a candidate":   {reports{"b": orphan(raft.Candidate, 2, 5), "c": follower}, []peer.ID{"c"}},
		"bootstrapping":         {reports{"a": follower, "b": {Role: raft.Shutdown, Leaderless: true}}, []peer.ID{"a"}},
		"leader can't call out": {reports{"a": {Role: raft.Leader, Term: 2, Alone: true}, "b": follower, "c": follower}, []peer.ID{"b"}},
		"alone":                 {reports{"b": follower}, nil},
		"other has left Raft":   {reports{"b": follower, "c": orphan(raft.Shutdown, 0, 0)}, nil},
		"other has a leader":    {reports{"b": follower, "c": {InCluster: true, Role: raft.Follower}}, nil},
		"one has just been won": {reports{"a": {Role: raft.Leader, Term: 3}, "b": follower, "c": follower}, nil},
	} {
		var standing []peer.ID
		for id := range test.reports {
			if shouldStand(id, threeVoters, test.reports) {
				standing = append(standing, id)
			}
		}
		assert.Equal(t, test.want, standing, name)
	}
}

func TestANodeWaitsForARivalWhoHasJustBegunToStand(t *testing.T) {
	start := time.Now()
	later := start.Add(electionPause)
	standing := reports{"b": {Role: raft.Candidate}, "c": {Role: raft.Follower}}

	rivals := candidatesAmong(standing, nil, start)
	assert.True(t, hasNewRival(rivals, start))

	rivals = candidatesAmong(standing, rivals, later)
	assert.False(t, hasNewRival(rivals, later), "a rival who gets no votes holds nobody up for good")

	rivals = candidatesAmong(reports{"b": {Role: raft.Follower}}, rivals, later)
	assert.Empty(t, rivals)
}
