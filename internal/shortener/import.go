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
func (s *Service) Import(ctx context.Context, key string, links []link.Link) ([]fsm.Outcome, error) {
	for i, l := range links {
		if err := errors.Join(link.CheckAlias(l.Alias), link.CheckURL(l.URL)); err != nil {
			return nil, fmt.Errorf("links[%d]: %w", i, err)
		}
	}
	outcomes := make([]fsm.Outcome, 0, len(links))
	for len(links) > 0 {
		count := 0
		for total := 0; count < len(links) && total < entryBudget; count++ {
			total += weight(links[count].Alias, links[count].URL)
		}
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		more, err := submit(ctx, s, cluster.Bulk, fsm.Import{Key: account.HashKey(key), Links: links[:count]})
		cancel()
		if err != nil {
			return nil, err
		}
		outcomes, links = append(outcomes, more...), links[count:]
	}
	return outcomes, nil
}
