package health

import (
	"cmp"
	"time"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/internal/peer"
)

const (
	// electionPause gives an election time to finish before a node disturbs it with another.
	electionPause = time.Second
	// maxReportAge keeps a report from before the leader's end out of the choice of its successor.
	maxReportAge = 3 * limits.Tick
)

// Failover starts an election as soon as a majority has no leader.
//
// Raft's timers have to be long to ride out a busy disk, and take up to three times their length to replace a leader.
// Failover only starts the election sooner. Raft's rules decide it, and its timers remain for when this does not work.
type Failover struct {
	node  *instance.Instance
	peers *Monitor
	self  *Self
	stand func()

	// term is the one that the last step saw.
	term uint64
	// electionBegan is when the election under way began, as far as this node can tell. It is zero under a leader.
	electionBegan time.Time
	// rivals has the members that were candidates at the last step, each with when it was first seen as one.
	rivals map[peer.ID]time.Time
}

// NewFailover takes the function that makes this node stand for election.
func NewFailover(node *instance.Instance, peers *Monitor, self *Self, stand func()) *Failover {
	return &Failover{node: node, peers: peers, self: self, stand: stand}
}

// Run works until the node stops.
func (f *Failover) Run() {
	for f.node.Life.Pause(f.peers.Pace()) {
		f.step()
	}
}

func (f *Failover) step() {
	members := f.node.Members()
	leaderless := f.peers.Leaderless()
	f.noteElection(leaderless)
	reports := f.freshReports(members)
	f.rivals = candidatesAmong(reports, f.rivals, time.Now())

	self, _ := members.WithID(f.node.Self.ID)
	if !self.Voter || !leaderless || time.Since(f.electionBegan) < electionPause {
		return
	}
	if hasNewRival(f.rivals, time.Now()) || !shouldStand(self.ID, members, reports) {
		return
	}
	f.node.Logger.Info("standing for election, as a majority has no leader")
	f.electionBegan = time.Now()
	f.stand()
}

// noteElection takes a new term without a leader for an election that another node has begun.
func (f *Failover) noteElection(leaderless bool) {
	term := f.node.Term()
	if !leaderless {
		f.electionBegan = time.Time{}
	} else if term != f.term && f.term != 0 {
		f.electionBegan = time.Now()
	}
	f.term = term
}

// candidatesAmong gives the nodes that stand for election, each with the time since which it has been seen to.
func candidatesAmong(reports map[peer.ID]Report, before map[peer.ID]time.Time, now time.Time) map[peer.ID]time.Time {
	candidates := map[peer.ID]time.Time{}
	for id, report := range reports {
		if report.Role == raft.Candidate {
			candidates[id] = cmp.Or(before[id], now)
		}
	}
	return candidates
}

// hasNewRival reports whether a node has only just begun to stand. Its report may come before its request for a vote, which
// waits for its disk. To stand as well would split the vote, and two candidates have to wait for Raft's long timers.
func hasNewRival(candidates map[peer.ID]time.Time, now time.Time) bool {
	for _, since := range candidates {
		if now.Sub(since) < electionPause/2 {
			return true
		}
	}
	return false
}

func (f *Failover) freshReports(members roster.Members) map[peer.ID]Report {
	reports := map[peer.ID]Report{f.node.Self.ID: f.self.Report()}
	for _, member := range members {
		seen := f.peers.Last(member.ID)
		if member.Voter && seen.Reachable() && time.Since(seen.Asked) < maxReportAge {
			reports[member.ID] = seen.Report
		}
	}
	return reports
}

// shouldStand picks the same single node everywhere, given the same reports. Of the nodes that a majority would vote
// for, that is the one with the lowest id.
func shouldStand(self peer.ID, members roster.Members, reports map[peer.ID]Report) bool {
	for id, other := range reports {
		hasJustWon := other.Role == raft.Leader && !other.Alone && !other.OutOfTouch && other.Term >= reports[self].Term
		if hasJustWon {
			return false
		}
		if id < self && couldWin(other, members, reports) {
			return false
		}
	}
	return couldWin(reports[self], members, reports)
}

func couldWin(candidate Report, members roster.Members, reports map[peer.ID]Report) bool {
	if !candidate.canStand() {
		return false
	}
	return members.Majority(func(id peer.ID) bool {
		voter, heard := reports[id]
		return heard && voter.wouldVoteFor(candidate)
	})
}

// canStand is false for a node whose election is under way, as Raft would ignore the prompt. One that has lost its election
// reports itself as a follower.
func (r Report) canStand() bool {
	return r.Role == raft.Follower && r.Leaderless && r.LastIndex > 0 && !r.Leaving && !r.Alone && !r.Unfit
}

func (r Report) wouldVoteFor(candidate Report) bool {
	// A node that waits for a bootstrap runs no Raft either, but starts it when it is first asked for its vote.
	hasLeftRaft := r.Role == raft.Shutdown && r.InCluster
	if !r.Leaderless || hasLeftRaft {
		return false
	}
	// This is Raft's own rule: the candidate's log must be at least as up to date as the voter's.
	if candidate.LastTerm != r.LastTerm {
		return candidate.LastTerm > r.LastTerm
	}
	return candidate.LastIndex >= r.LastIndex
}
