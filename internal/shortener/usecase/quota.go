package usecase

import (
	"context"
	"errors"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
)

// Prepay takes the quota for up to that many links in main, for links that other shards are to make.
func Prepay(ctx context.Context, state *State, user link.UserID, links int) (fsm.Payment, error) {
	paid, err := Submit(ctx, state, directory.Main, cluster.Upkeep, fsm.Charge{User: user, Links: int64(links)})
	if errors.Is(err, fsm.ErrNoUser) {
		return fsm.Payment{}, ErrUnauthorized
	}
	return paid, err
}

// Refund gives back what is left of a payment, after that many links were made with it.
//
// It must only be called if that number is certain. A failure costs the user some quota until midnight, and is no reason
// to fail a request whose links have been made.
func Refund(ctx context.Context, state *State, paid fsm.Payment, made int64) {
	paid.Links -= made
	if paid.Links > 0 {
		_, _ = Submit(context.WithoutCancel(ctx), state, directory.Main, cluster.Upkeep, fsm.Refund{Unused: paid})
	}
}
