package fsm

import "fmt"

// PendingLinksVersion is the cluster version that a MergeLinks needs, and a Create with MaxPending.
const PendingLinksVersion = 2

// MergeLinks moves the oldest pending links to their places among the others, which changes nothing that a user sees. It returns
// how many are left, and is safe to repeat.
type MergeLinks struct {
	// Limit bounds the links of one step.
	Limit int `cbor:"1,keyasint"`
}

func (MergeLinks) kind() kind { return kindMergeLinks }

func (MergeLinks) neededVersion() int { return PendingLinksVersion }

func (c MergeLinks) apply(a *application) (int, error) {
	if err := a.tx.MergeOldest(c.Limit); err != nil {
		return 0, fmt.Errorf("merge links: %w", err)
	}
	return a.tx.PendingLinks(), nil
}
