package transfer

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
)

// derivedAliasLength does not follow a domain's setting. If it did, changing that would make the next import of the same
// file store every link again.
const derivedAliasLength = 8

// aliasDeriver gives aliases to the imported links that come without one.
//
// The same owner and URL get the same alias each time, so importing a file again makes no second link. That must hold
// across upgrades too, so the derivation never changes.
type aliasDeriver struct {
	state *usecase.State
	// key is a secret of the cluster, which keeps the aliases from being guessed.
	key string
}

// settle takes rows that have their first candidate. It moves each on from any alias that a link to another URL holds on
// the same domain.
func (d aliasDeriver) settle(ctx context.Context, rows []*fsm.Row) error {
	for attempt := 1; len(rows) > 0; attempt++ {
		holders, err := d.state.LinksUnder(ctx, lists.Convert(rows, (*fsm.Row).Key))
		if err != nil {
			return err
		}

		var displaced []*fsm.Row
		for i, row := range rows {
			if holders[i] == nil || holders[i].URL == row.URL {
				continue
			}
			onDomain, _ := row.Key().Split()
			row.Alias = string(link.KeyOf(onDomain, d.candidate(row.Owner, row.URL, attempt)))
			displaced = append(displaced, row)
		}
		rows = displaced
	}
	return nil
}

func (d aliasDeriver) candidate(owner link.UserID, url string, attempt int) string {
	hash := hmac.New(sha256.New, []byte(d.key))
	_, _ = fmt.Fprintf(hash, "%d %d %s", owner, attempt, url) // A hash takes every write.
	return usecase.AliasFrom(hash.Sum(nil), derivedAliasLength)
}
