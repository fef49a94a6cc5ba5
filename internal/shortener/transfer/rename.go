package transfer

import (
	"context"
	"errors"
	"slices"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// rename gives the stored links their later aliases. It marks a link that can't have one of them as one that differs, and
// gives the newest aliases of the first few such links.
func (im *Importer) rename(
	ctx context.Context, by usecase.Caller, request client.ImportRequest, checked checkedLinks, outcomes []fsm.Outcome,
) (lost []string, err error) {
	for i, outcome := range outcomes {
		aliases := request.Links[checked.positions[i]].RenamedTo
		// An unchanged link is included, as an earlier try may have ended before its aliases.
		isStored := slices.Contains([]fsm.Outcome{fsm.Imported, fsm.Updated, fsm.Unchanged}, outcome&^fsm.Differs)
		if len(aliases) == 0 || !isStored {
			continue
		}

		err := im.renamer.RenameInTurn(ctx, by, checked.rows[i].Key(), aliases)
		_, isRefused := errors.AsType[fsm.Refusal](err)
		if isRefused || errors.Is(err, link.ErrInvalid) {
			outcomes[i] |= fsm.Differs
			lost = append(lost, aliases[len(aliases)-1])
			continue
		}
		if err != nil {
			return nil, err
		}
	}
	return lost[:min(len(lost), maxUnknownUsers)], nil
}
