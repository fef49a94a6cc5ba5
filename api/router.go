package api

import (
	"net/http"
	"sync"

	"github.com/go-chi/chi/v5"
)

const anyAlias = "/*"

// aliasRouter takes every GET that no other route claims for an alias. It has none of chi's path middleware, which would
// rewrite aliases that contain "//" or end in "/".
type aliasRouter struct {
	*chi.Mux
	aliases http.HandlerFunc
}

func (a *api) newRouter(aliases http.HandlerFunc) aliasRouter {
	router := aliasRouter{chi.NewRouter(), aliases}
	for pattern, handler := range map[string]http.HandlerFunc{
		anyAlias: aliases, "/-/healthy": a.measured("healthy", healthy), "/-/ready": a.measured("ready", a.ready),
	} {
		router.Get(pattern, handler)
		router.Head(pattern, handler)
	}
	return router
}

// ServeHTTP spares an alias chi's copy of the request and its parameters, which are a sixth of a redirect's garbage.
func (router aliasRouter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && r.URL.RawPath == "" && r.URL.Path != "" && router.patternOf(r) == anyAlias {
		router.aliases(w, r)
		return
	}
	router.Mux.ServeHTTP(w, r)
}

var searches = sync.Pool{New: func() any { return chi.NewRouteContext() }}

func (router aliasRouter) patternOf(r *http.Request) string {
	search := searches.Get().(*chi.Context)
	defer searches.Put(search)
	search.Reset()
	return router.Find(search, r.Method, r.URL.Path)
}
