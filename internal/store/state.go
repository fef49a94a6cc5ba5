package store

import "github.com/skiff/skiff/internal/shard/directory"

// State is what every transaction records besides its changes.
type State struct {
	AppliedIndex uint64
	// Format is the cluster version that the database has reached.
	Format int
	// Links counts the stored links of the slots that the shard owns, and Visits is the sum of their visits.
	Links  int64
	Visits int64
	// PendingVisitBytes measures the tallies that Visits does not include yet.
	PendingVisitBytes int64
	// Holding is nil until the cluster adds its first shard.
	Holding *directory.Holding
}

const stateQuery = `SELECT applied_index, links, visits, unfolded_bytes FROM state`

func scanState(r row) (State, error) {
	var state State
	err := r.Scan(&state.AppliedIndex, &state.Links, &state.Visits, &state.PendingVisitBytes)
	return state, err
}

// State gives the applied index, the format, the totals and what the shard owns.
func (r Reader) State() (State, error) {
	state, _, err := queryOne(r, scanState, stateQuery)
	if err != nil {
		return State{}, err
	}
	state.Format, err = r.readFormat()
	if err != nil {
		return State{}, err
	}
	state.Holding, err = r.holding(state.Format)
	if err != nil {
		return State{}, err
	}
	return state, nil
}

// putState stores all of the transaction's state but the format and the holding, which are stored as they change.
func (tx *Tx) putState() error {
	const statement = `UPDATE state SET applied_index = ?, links = ?, visits = ?, unfolded_bytes = ?`
	return tx.exec(statement, tx.state.AppliedIndex, tx.state.Links, tx.state.Visits, tx.state.PendingVisitBytes)
}
