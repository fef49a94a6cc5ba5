package opening

import (
	"context"
	"errors"
	"slices"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/account/password"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

var (
	// ErrPrivate refuses a visitor who may not open a private link.
	ErrPrivate = errors.New("this link is private")
	// ErrPasswordNeeded asks a visitor for a link's password.
	ErrPasswordNeeded = errors.New("this link needs a password")
	// ErrProtected refuses any protected link on the plain port, where a visitor has no way to prove anything.
	ErrProtected = errors.New("this link is protected, and only opens on the web port")
)

// NotSharedError is ErrPrivate for a visitor who is known, so that asking them to sign in would not help.
type NotSharedError struct {
	Visitor string
}

func (e NotSharedError) Error() string {
	return ErrPrivate.Error() + ", and was not shared with " + e.Visitor
}

func (NotSharedError) Unwrap() error { return ErrPrivate }

// Authenticator finds whose credential a visitor has.
type Authenticator interface {
	Authenticate(credential account.KeyHash) (account.Actor, error)
}

// Proof is what a visitor offers for a protected link.
type Proof struct {
	// Credentials are hashes of keys or sign-ins. It is enough if one of them may open the link.
	Credentials []account.KeyHash
	// Password is nil unless the visitor sent one.
	Password *string
	// Client is the visitor's address, by which wrong passwords are throttled.
	Client string
}

// guard enforces the protections of links.
type guard struct {
	state         *usecase.State
	authenticator Authenticator
	passwords     *password.Hasher
}

// unlock enforces each protection of a link, and gives the link as the visitor may have it. The limit of visits comes
// last, so that a visitor who is refused uses none up.
//
// Taking a visit gives the link as the leader has it, which may have been edited since this node read it. Its target is
// only given out under its own locks, so then the visitor is checked again.
func (g guard) unlock(ctx context.Context, locked link.Link, visit Visit, proof Proof) (link.Link, error) {
	for {
		if err := g.checkLocks(ctx, locked, proof); err != nil {
			return link.Link{}, err
		}
		if !locked.Protection().Limited {
			return locked, nil
		}
		if visit.Head || visit.Source.Bot {
			// A preview must not use up a one-time link. As it pays no visit, it does not learn the target either.
			return locked.WithoutTargets(), nil
		}

		command := g.useCommand(locked)
		used, err := usecase.SubmitFor(ctx, g.state, locked.Key(), cluster.Upkeep, command)
		if err != nil {
			return link.Link{}, err
		}
		current := used.ToLink()
		if current.HasSameLocks(locked) {
			return current, nil
		}
		if command.Checked == nil {
			// At cluster version 1 the visit has been taken all the same, and must not be taken twice.
			if err := g.checkLocks(ctx, current, proof); err != nil {
				return link.Link{}, err
			}
			return current, nil
		}
		locked = current
	}
}

// checkLocks enforces the protections that depend on who the visitor is, and what they know.
func (g guard) checkLocks(ctx context.Context, locked link.Link, proof Proof) error {
	protection := locked.Protection()
	if protection.Private {
		if err := g.checkCredentials(locked, proof.Credentials); err != nil {
			return err
		}
	}
	if protection.Password {
		return g.checkPassword(ctx, locked, proof)
	}
	return nil
}

// checkCredentials lets in those who may open a private link.
func (g guard) checkCredentials(private link.Link, credentials []account.KeyHash) error {
	refusal := ErrPrivate
	for _, credential := range credentials {
		visitor, err := g.authenticator.Authenticate(credential)
		if errors.Is(err, usecase.ErrUnauthorized) {
			continue
		}
		if err != nil {
			return err
		}
		if mayOpen(visitor, private) {
			return nil
		}
		refusal = NotSharedError{Visitor: visitor.Name}
	}
	return refusal
}

// mayOpen lets every user into a link for members. Any other private link is for its owner, its team, the users that it is
// shared with, and admins. A key that may not read learns no secret this way either.
func mayOpen(visitor account.Actor, private link.Link) bool {
	rules := private.RulesOrDefault()
	if rules.ForMembers {
		return true
	}
	isMeant := visitor.IsAdmin() || visitor.HasShareIn(private) || slices.Contains(rules.Allowed, visitor.ID)
	return isMeant && visitor.May(account.ReadScope)
}

func (g guard) checkPassword(ctx context.Context, locked link.Link, proof Proof) error {
	if proof.Password == nil {
		return ErrPasswordNeeded
	}
	guess := password.Guess{Subject: "link " + string(locked.Key()), Client: proof.Client, Text: *proof.Password}
	return g.passwords.CheckVisitor(ctx, locked.RulesOrDefault().Password, guess)
}

// useCommand uses up one of a limited link's visits. That is a write, so the limit is exact across the cluster.
func (g guard) useCommand(limited link.Link) fsm.Use {
	command := fsm.Use{Alias: string(limited.Key()), CreatedAt: limited.CreatedAt}
	if g.state.HasVersion(fsm.CheckedUseVersion) {
		command.Checked = new(frozen.FromLink(limited.WithoutTargets()))
	}
	return command
}
