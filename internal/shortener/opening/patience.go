package opening

import (
	"fmt"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

const (
	// visitPatience is how long a link that this node holds waits for the leader to say that no other comes first. A node that
	// has just been cut off does not know so yet, and must go on serving. The wait is longer than most failovers.
	//
	// It counts from the start of the visit, because promise 3 allows one second for all of that. The lookup before may have
	// been slow too, when the nodes of another shard have just fallen silent.
	visitPatience = 800 * time.Millisecond
	// leastPatience gives the leader a chance even after a slow lookup.
	leastPatience = 100 * time.Millisecond
)

var errLeaderSilent = fmt.Errorf("%w: no leader answered in time", cluster.ErrNoQuorum)

// search is one way to find what serves a visit.
type search func() (domain.Match, error)

// awaitLeader gives the leader's answer. If the visit runs out of patience first, it gives what is held, provided that this
// leads somewhere. Anything else would be a denial, which has to wait for the leader.
func (o *Opener) awaitLeader(visitedAt link.Time, askLeader, findHeld search) (domain.Match, error) {
	type leaderAnswer struct {
		match domain.Match
		err   error
	}
	answers := make(chan leaderAnswer, 1)
	go func() {
		match, err := askLeader()
		answers <- leaderAnswer{match: match, err: err}
	}()

	patience := time.After(o.patienceLeft(visitedAt))
	deadline := time.After(usecase.ConfirmTimeout)
	for {
		select {
		case answer := <-answers:
			return answer.match, answer.err
		case <-patience:
			held, err := findHeld()
			if err == nil && held.LeadsSomewhere(visitedAt) {
				return held, nil
			}
		case <-deadline:
			return domain.Match{}, errLeaderSilent
		}
	}
}

func (o *Opener) patienceLeft(visitedAt link.Time) time.Duration {
	sinceVisit := o.state.Now().UTC().Sub(visitedAt.UTC())
	waited := max(sinceVisit, 0) // The clock may have been set back.
	return max(visitPatience-waited, leastPatience)
}
