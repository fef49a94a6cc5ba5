package fsm

// Sweep removes up to Limit links that are due at the command's time, and returns how many. It is safe to repeat.
type Sweep struct {
	Limit int `cbor:"1,keyasint"`
}

func (Sweep) kind() kind { return kindSweep }

func (c Sweep) apply(a *application) (int, error) {
	aliases, err := a.tx.RemoveDue(a.now, c.Limit)
	a.changed = append(a.changed, aliases...)
	a.swept += len(aliases)
	return len(aliases), err
}
