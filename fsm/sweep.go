package fsm

import "fmt"

// Sweep does a bounded step of each kind of housekeeping. It removes the links and other rows that are due at the
// command's time, and transfers the links of removed users to their heirs. It is safe to repeat.
//
// It returns the largest number of rows that it handled of any one kind. If that is Limit, there may be more.
type Sweep struct {
	// Limit bounds the rows of each kind.
	Limit int `cbor:"1,keyasint"`
}

func (Sweep) kind() kind { return kindSweep }

func (c Sweep) apply(a *application) (int, error) {
	removed, err := a.tx.RemoveDue(a.now, c.Limit)
	if err != nil {
		return 0, fmt.Errorf("remove links: %w", err)
	}
	a.changed = append(a.changed, removed...)
	a.swept += len(removed)

	forgotten, err := a.tx.ForgetDue(a.now, c.Limit)
	if err != nil {
		return 0, fmt.Errorf("remove old rows: %w", err)
	}
	transferred, err := a.transferLinks(c.Limit)
	if err != nil {
		return 0, err
	}
	return max(len(removed), forgotten, transferred), nil
}
