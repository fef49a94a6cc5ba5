package managing

import (
	"cmp"

	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// History is a link, which may be in the bin, and its changes, the newest first.
type History struct {
	Link    usecase.Detail
	Changes []usecase.PastChange
}

// History shows a link's changes to those who manage it, and to viewers.
func (r *Reader) History(by usecase.Caller, ref usecase.Ref) (History, error) {
	key, err := usecase.KeyOf(r.state, ref)
	if err != nil {
		return History{}, err
	}
	found, err := usecase.Find(r.state.Links.LinkWithHistory, key, reading.IfPossible)
	if err != nil {
		return History{}, err
	}
	record := cmp.Or(found.Record, found.Deleted)
	if record == nil || !record.HoldsAliasAt(r.state.Now()) {
		return History{}, errAbsent(found)
	}
	if !by.SeesAll() && !by.HasShareIn(record.Link) {
		if record.DeletedAt != 0 {
			return History{}, errAbsent(found)
		}
		return History{}, usecase.ErrForbidden
	}

	describer := usecase.NewDescriber(r.state, by)
	detail, err := describer.Describe(*record)
	if err != nil {
		return History{}, err
	}
	shown := History{Link: detail}
	for _, change := range found.History {
		described, err := describer.DescribeChange(change, record.Link)
		if err != nil {
			return History{}, err
		}
		shown.Changes = append(shown.Changes, described)
	}
	return shown, nil
}
