package accounts

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

const (
	maxKeyNameLength = 100
	// The bounds of a key's rate, in requests a second.
	minRate = 0.001
	maxRate = 1e6
	// usersPerKeyPage is how many users' keys an admin gets at once.
	usersPerKeyPage = 100
)

// ErrKeyMade refuses the repeat of a request for a key. The first answer can't be given again, as nobody has kept the
// key's secret.
const ErrKeyMade = fsm.ErrKeyMade

// Keys manages API keys. Admins manage all of them, and other users their own.
type Keys struct {
	state *usecase.State
	users *Users
}

// NewKeys returns a Keys.
func NewKeys(state *usecase.State, users *Users) *Keys {
	return &Keys{state: state, users: users}
}

// KeyRequest asks for a new key.
type KeyRequest struct {
	// UserName is empty for a key of the caller.
	UserName string
	Name     string
	// Rate is in requests a second. It is 0 if none is asked for.
	Rate float64
	// IdempotencyKey may be empty. With one, a repeat of the request gets ErrKeyMade, on any node, for as long as the
	// key that was made lasts.
	IdempotencyKey string
	// Scopes are as account.ParseScopes takes them.
	Scopes []string
	// ExpiresAt is 0 for a key that has no end.
	ExpiresAt link.Time
}

// Key is a key as its user and the admins see it.
type Key struct {
	account.Key
	UserName string
	// Secret is only known when the key is made.
	Secret string
}

// KeyPage is the keys of some users.
type KeyPage struct {
	Keys []Key
	// Next is the cursor of the next page, or empty at the end.
	Next string
}

// Add makes a key.
func (k *Keys) Add(ctx context.Context, by usecase.Caller, request KeyRequest) (Key, error) {
	userName := cmp.Or(account.StoredName(request.UserName), by.Name)
	if !canManageUser(by, userName) {
		return Key{}, usecase.FieldError{Field: "user", Err: usecase.ErrForbidden}
	}
	if err := account.CheckName(userName); err != nil {
		return Key{}, usecase.BlameIfInvalid("user", err)
	}
	if err := link.CheckText("name", request.Name, maxKeyNameLength); err != nil {
		return Key{}, usecase.BlameIfInvalid("name", err)
	}
	if err := checkRate(request.Rate); err != nil {
		return Key{}, err
	}

	scopes, err := account.ParseScopes(request.Scopes)
	if err != nil {
		return Key{}, usecase.BlameIfInvalid("scopes", err)
	}
	if request.ExpiresAt != 0 && request.ExpiresAt <= k.state.Now() {
		return Key{}, usecase.InvalidField("expire_date", "date: it has passed")
	}

	secret := account.NewKey()
	key := account.Key{Hash: account.HashKey(secret), Name: request.Name, Rate: request.Rate, Scopes: scopes, ExpiresAt: request.ExpiresAt}
	if request.IdempotencyKey != "" {
		key.IdempotencyID = hex.EncodeToString(usecase.IdempotencyID(by.ID, request.IdempotencyKey))
	}
	command := fsm.AddKey{By: by.Credential, User: userName, Key: frozen.FromKey(key)}
	added, err := usecase.AddToCatalogue(ctx, k.state, command)
	if errors.Is(err, usecase.ErrForbidden) {
		// The right to the user was checked above, which leaves the rate: only admins choose one.
		return Key{}, usecase.FieldError{Field: "rate_per_second", Err: err}
	}
	if err != nil {
		return Key{}, usecase.BlameIf("user", err, fsm.ErrNoUser)
	}
	return Key{Key: added.Key.ToKey(), UserName: added.User, Secret: secret}, nil
}

// Recover makes a key for the oldest admin. Its caller must have seen proof of the cluster secret.
func (k *Keys) Recover(ctx context.Context) (Key, error) {
	secret := account.NewKey()
	command := fsm.RecoverKey{Hash: account.HashKey(secret)}
	added, err := usecase.AddToCatalogue(ctx, k.state, command)
	if err != nil {
		return Key{}, err
	}
	return Key{Key: added.Key.ToKey(), UserName: added.User, Secret: secret}, nil
}

// List gives the keys of the named user. With no name, an admin gets those of a page of users, and anybody else gets
// their own.
func (k *Keys) List(by usecase.Caller, userName, cursor string) (KeyPage, error) {
	holders, err := k.usersToList(by, userName, cursor)
	if err != nil {
		return KeyPage{}, err
	}
	page := KeyPage{Next: holders.Next}
	for _, user := range holders.Users {
		keys, err := k.state.Replica.KeysOf(user.ID)
		if err != nil {
			return KeyPage{}, fmt.Errorf("list keys: %w", err)
		}
		for _, key := range keys {
			page.Keys = append(page.Keys, Key{Key: key, UserName: user.Name})
		}
	}
	return page, nil
}

func (k *Keys) usersToList(by usecase.Caller, userName, cursor string) (UserPage, error) {
	if userName == "" && by.IsAdmin() {
		return k.users.page(by, usersPerKeyPage, cursor)
	}
	user, err := k.users.find(by, cmp.Or(userName, by.Name))
	if err != nil {
		return UserPage{}, err
	}
	return UserPage{Users: []account.User{user}}, nil
}

// Revoke removes the key with that id.
func (k *Keys) Revoke(ctx context.Context, by usecase.Caller, id string) error {
	keyID, valid := account.ParseKeyID(id)
	if !valid {
		return fsm.ErrNoKey
	}
	_, err := usecase.ChangeCatalogue(ctx, k.state, fsm.RemoveKey{By: by.Credential, ID: keyID})
	return err
}

func checkRate(rate float64) error {
	// This asks what is allowed, and not what is forbidden, so that NaN is refused too.
	if rate == 0 || (minRate <= rate && rate <= maxRate) {
		return nil
	}
	return usecase.InvalidField("rate_per_second", "rate: write %v to %.0f, or leave it out", minRate, maxRate)
}
