package fsm

import (
	"fmt"
	"slices"

	"github.com/skiff/skiff/internal/link"
)

// RollUpVisits keeps only the count of each day, of the visits that some links have had before a day. It also gives a
// timeline to a link whose visits the first release has counted. It is safe to repeat.
type RollUpVisits struct {
	Aliases []link.Key `cbor:"1,keyasint,omitempty"`
	Before  link.Day   `cbor:"2,keyasint"`
	// Pages bounds the work for links that have many visits.
	Pages int `cbor:"3,keyasint,omitempty"`
}

func (RollUpVisits) kind() kind { return kindRollUpVisits }

func (RollUpVisits) neededVersion() int { return AnalyticsVersion }

func (c RollUpVisits) apply(a *application) (struct{}, error) {
	isOutOfReach := func(key link.Key) bool { return !a.tx.Holding().TakesWritesTo(key) }
	if err := a.tx.RollUpVisits(slices.DeleteFunc(c.Aliases, isOutOfReach), c.Before, c.Pages); err != nil {
		return struct{}{}, fmt.Errorf("roll up visits: %w", err)
	}
	return struct{}{}, nil
}

// RollUpSums follows the RollUpVisits of all links, and takes a bounded step to clear their detail out of the sums of the days.
// It returns whether there was anything to do, and is safe to repeat.
type RollUpSums struct {
	Before link.Day `cbor:"1,keyasint"`
}

func (RollUpSums) kind() kind { return kindRollUpSums }

func (RollUpSums) neededVersion() int { return AnalyticsVersion }

func (c RollUpSums) apply(a *application) (bool, error) {
	return a.tx.MergeOldSums(c.Before)
}
