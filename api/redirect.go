package api

import (
	"net/http"

	"github.com/skiff/skiff/internal/link"
)

// redirect sets Location itself, because http.Redirect would rewrite the target. Text that is no target is only shown.
func (a *api) redirect(w http.ResponseWriter, r *http.Request) int {
	return a.resolve(w, r, func(w http.ResponseWriter, url string) int {
		location, err := link.Location(url)
		if err != nil {
			return writeLine(w, http.StatusOK, url)
		}
		w.Header()["Location"] = []string{location}
		w.WriteHeader(http.StatusFound)
		return http.StatusFound
	})
}
