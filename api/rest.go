package api

import (
	"bytes"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/shortener"
)

const maxJSONBody = 4 << 20

type restRoute struct {
	method, path string
	name         string // for metrics
	handler      handler
}

func (a *api) restRoutes() []restRoute {
	return []restRoute{
		{http.MethodGet, "cluster", "cluster_status", endpoint(a, a.allowOperator, a.clusterStatus)},
		{http.MethodPost, "cluster/bootstrap", "cluster_bootstrap", endpoint(a, a.allowOperator, a.bootstrap)},
		{http.MethodPost, "cluster/join", "cluster_join", endpoint(a, a.allowOperator, a.join)},
		{http.MethodPost, "cluster/remove", "cluster_remove", endpoint(a, a.allowOperator, a.remove)},
		{http.MethodPost, "cluster/transfer", "cluster_transfer", endpoint(a, a.allowOperator, a.transfer)},
		{http.MethodPost, "cluster/verify", "cluster_verify", unhurried(endpoint(a, a.allowOperator, a.verify))},
		{http.MethodGet, "backup", "backup", unhurried(a.backup)},
		{http.MethodPost, "import", "import", endpoint(a, a.allowAdmin, a.importLinks)},
	}
}

// endpoint makes a handler of a function from JSON to JSON. Nobody's body is read before they are allowed in.
func endpoint[In, Out any](a *api, allow func(*http.Request) error, serve func(*http.Request, In) (Out, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) int {
		if err := allow(r); err != nil {
			return a.writeProblem(w, err)
		}
		in, err := readJSON[In](w, r)
		if err != nil {
			return a.writeProblem(w, err)
		}
		out, err := serve(r, in)
		if err != nil {
			return a.writeProblem(w, err)
		}
		return writeJSON(w, http.StatusOK, "application/json", out)
	}
}

// longestRequest is for work whose time grows with the database.
const longestRequest = 6 * time.Hour

func unhurried(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) int {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(longestRequest)) // Only a closed connection refuses.
		return handle(w, r)
	}
}

func readJSON[T any](w http.ResponseWriter, r *http.Request) (value T, err error) {
	body, err := readBody(w, r, maxJSONBody, errBodyTooLarge)
	if err != nil || len(body) == 0 {
		return value, err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		return value, fmt.Errorf("%w: %w", errBadBody, err)
	}
	return value, nil
}

func writeJSON[T any](w http.ResponseWriter, status int, contentType string, value T) int {
	w.Header().Set("Content-Type", contentType)
	w.Header()["X-Content-Type-Options"] = noSniff
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // A client that has gone needs no answer.
	return status
}

func (a *api) writeProblem(w http.ResponseWriter, err error) int {
	status, message := a.explain(w, err)
	return writeJSON(w, status, "application/problem+json",
		client.Problem{Status: status, Title: http.StatusText(status), Detail: message})
}

func (a *api) unknownRoute(w http.ResponseWriter, _ *http.Request) int {
	return a.writeProblem(w, errNoRoute)
}

func keyOf(r *http.Request) string {
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return r.Header.Get("X-Api-Key")
}

func (a *api) allowAdmin(r *http.Request) error { return a.Links.CheckAdminKey(keyOf(r)) }

// allowOperator admits admins, and holders of the cluster secret, whom it can check with no cluster and no quorum.
func (a *api) allowOperator(r *http.Request) error {
	switch {
	case a.holdsSecret(r):
		return nil
	case a.Cluster.InCluster():
		return a.allowAdmin(r)
	case a.FoundingKey != "" && sameSecret(keyOf(r), a.FoundingKey):
		return nil
	}
	return shortener.ErrUnauthorized
}

func (a *api) holdsSecret(r *http.Request) bool {
	return sameSecret(r.Header.Get(client.OperatorHeader), a.OperatorToken)
}

func sameSecret(given, known string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(known)) == 1
}
