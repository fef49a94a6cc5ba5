package api

import (
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
)

func (a *api) importLinks(c call, in *body[client.ImportRequest]) (*body[client.ImportResult], error) {
	var result client.ImportResult
	now := link.At(time.Now())
	links := make([]link.Link, len(in.Body.Links))
	for i, l := range in.Body.Links {
		links[i] = link.Link{
			Alias: link.StoredAlias(l.Alias), URL: l.OriginalURL,
			CreatedAt: timeOr(l.CreationDate, now), ExpiresAt: timeOr(l.ExpireDate, link.Never),
		}
	}
	outcomes, err := a.Links.Import(c, c.by.Actor, links)
	for i, outcome := range outcomes {
		switch outcome {
		case fsm.Imported:
			result.Imported++
		case fsm.Unchanged:
			result.Unchanged++
		case fsm.Expired:
			result.ExpiredAt = append(result.ExpiredAt, i)
		case fsm.Conflict:
			result.ConflictsAt = append(result.ConflictsAt, i)
		}
	}
	return answer(result, err)
}

func timeOr(t time.Time, absent link.Time) link.Time {
	if t.IsZero() {
		return absent
	}
	return link.At(t)
}
