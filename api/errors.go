package api

import (
	"errors"
	"net/http"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/batch"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener"
)

var (
	errBadBody      = errors.New("the body can't be read")
	errBodyTooLarge = errors.New("the body is larger than the limit of 4 MiB")
	errCrossSite    = errors.New("a page of another site may not make links here")
	errNoRoute      = errors.New("the API has no such route")
)

// statuses is the one place where errors become statuses. The first match counts.
var statuses = []struct {
	err    error
	status int
}{
	{shortener.ErrNotFound, http.StatusNotFound},
	{errNoRoute, http.StatusNotFound},
	{link.ErrURLTooLong, http.StatusRequestEntityTooLarge},
	{errBodyTooLarge, http.StatusRequestEntityTooLarge},
	{link.ErrInvalid, http.StatusBadRequest},
	{errBadBody, http.StatusBadRequest},
	{shortener.ErrUnauthorized, http.StatusUnauthorized},
	{errCrossSite, http.StatusForbidden},
	{cluster.ErrRefused, http.StatusConflict},
	{cluster.ErrNoQuorum, http.StatusServiceUnavailable},
	{cluster.ErrOverloaded, http.StatusServiceUnavailable},
	{cluster.ErrDiskLow, http.StatusServiceUnavailable},
	{cluster.ErrBehind, http.StatusServiceUnavailable},
	{errBackupRunning, http.StatusServiceUnavailable},
	{batch.ErrFull, http.StatusServiceUnavailable},
}

// explain gives an error's status and what the client may be told, and sets the headers that go with that status.
func (a *api) explain(w http.ResponseWriter, err error) (status int, message string) {
	for _, known := range statuses {
		if !errors.Is(err, known.err) {
			continue
		}
		switch known.status {
		case http.StatusServiceUnavailable:
			w.Header().Set("Retry-After", "1")
		case http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		return known.status, err.Error()
	}
	a.Logger.Error("a request failed", "error", err)
	return http.StatusInternalServerError, "the node failed; its log has the cause"
}
