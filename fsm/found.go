package fsm

import "github.com/skiff/skiff/internal/account"

// Found is the first command of every cluster. It is safe to repeat.
type Found struct {
	AdminKey account.KeyHash `cbor:"1,keyasint"`
}

func (Found) kind() kind { return kindFound }

func (c Found) apply(a *application) (struct{}, error) {
	return struct{}{}, a.tx.AddAdminKey(c.AdminKey, a.now)
}
