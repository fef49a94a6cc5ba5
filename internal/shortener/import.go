package shortener

import (
	"context"
	"errors"
	"fmt"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// Import stores links under the aliases that they have, in order, and says what became of each. If one is invalid,
// none is stored. After any other error some may be, and repeating the call is safe.
func (s *Service) Import(ctx context.Context, by account.Actor, links []link.Link) ([]fsm.Outcome, error) {
	for i, l := range links {
		if err := errors.Join(link.CheckAlias(l.Alias), link.CheckURL(l.URL)); err != nil {
			return nil, fmt.Errorf("links[%d]: %w", i, err)
		}
	}
	outcomes := make([]fsm.Outcome, 0, len(links))
	for len(links) > 0 {
		count := filling(links, func(l link.Link) int { return weigh(link.Record{Link: l}) })
		more, err := submit(ctx, s, cluster.Bulk, fsm.Import{By: by.Credential, Links: links[:count]})
		if err != nil {
			return nil, err
		}
		outcomes, links = append(outcomes, more...), links[count:]
	}
	return outcomes, nil
}
