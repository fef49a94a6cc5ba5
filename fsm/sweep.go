package fsm

// Sweep removes what is due at the command's time, and passes on the links of removed users: up to Limit rows of each
// kind. It returns the largest of those counts, and is safe to repeat.
type Sweep struct {
	Limit int `cbor:"1,keyasint"`
}

func (Sweep) kind() kind { return kindSweep }

func (c Sweep) apply(a *application) (int, error) {
	aliases, err := a.tx.RemoveDue(a.now, c.Limit)
	if err != nil {
		return 0, err
	}
	a.changed = append(a.changed, aliases...)
	a.swept += len(aliases)
	forgotten, err := a.tx.ForgetDue(a.now, c.Limit)
	if err != nil {
		return 0, err
	}
	passed, err := a.passOn(c.Limit)
	return max(len(aliases), forgotten, passed), err
}
