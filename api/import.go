package api

import (
	"net/http"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
)

func (a *api) importLinks(r *http.Request, request client.ImportRequest) (result client.ImportResult, err error) {
	now := link.At(time.Now())
	links := make([]link.Link, len(request.Links))
	for i, l := range request.Links {
		links[i] = link.Link{
			Alias: link.StoredAlias(l.Alias), URL: l.OriginalURL,
			CreatedAt: timeOr(l.CreationDate, now), ExpiresAt: timeOr(l.ExpireDate, link.Never),
		}
	}
	outcomes, err := a.Links.Import(r.Context(), keyOf(r), links)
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
	return result, err
}

func timeOr(t time.Time, absent link.Time) link.Time {
	if t.IsZero() {
		return absent
	}
	return link.At(t)
}
