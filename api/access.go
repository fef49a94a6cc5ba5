package api

import (
	"bytes"
	"cmp"
	"crypto/subtle"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/shortener"
)

const bodyKeyField = "api_dev_key"

var securitySchemes = map[string]*huma.SecurityScheme{
	"bearer":   {Type: "http", Scheme: "bearer"},
	"key":      {Type: "apiKey", In: "header", Name: "X-Api-Key"},
	"operator": {Type: "apiKey", In: "header", Name: client.OperatorHeader, Description: "The file operator.token of a node's data folder."},
}

// access is who a route lets in. What they may then do is for the use case to say.
type access struct {
	allow    func(a *api, r *http.Request, key string) (account.Actor, error)
	security []map[string][]string
	errors   []int
}

var (
	withKey      = []map[string][]string{{"bearer": {}}, {"key": {}}}
	withOperator = []map[string][]string{{"operator": {}}}
	usualErrors  = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable}

	anyone        = access{allow: func(*api, *http.Request, string) (account.Actor, error) { return account.Actor{}, nil }}
	users         = access{(*api).allowUser, withKey, usualErrors}
	admins        = access{(*api).allowAdmin, withKey, usualErrors}
	operators     = access{(*api).allowOperator, append(withKey[:2:2], withOperator...), usualErrors}
	secretHolders = access{(*api).allowSecretHolder, withOperator, []int{http.StatusUnauthorized, http.StatusServiceUnavailable}}
)

func (a *api) allowUser(_ *http.Request, key string) (account.Actor, error) {
	if key == "" {
		return account.Actor{}, shortener.ErrUnauthorized
	}
	return a.Links.Authenticate(account.HashKey(key))
}

func (a *api) allowAdmin(r *http.Request, key string) (account.Actor, error) {
	actor, err := a.allowUser(r, key)
	if err == nil && !actor.IsAdmin() {
		err = shortener.ErrForbidden
	}
	return actor, err
}

// allowOperator admits admins, and holders of the cluster secret, whom it can check with no cluster and no quorum.
func (a *api) allowOperator(r *http.Request, key string) (account.Actor, error) {
	switch {
	case a.holdsSecret(r):
		return account.Actor{}, nil
	case a.Cluster.InCluster():
		return a.allowAdmin(r, key)
	case a.FoundingKey != "" && sameSecret(key, a.FoundingKey):
		return account.Actor{}, nil
	}
	return account.Actor{}, shortener.ErrUnauthorized
}

func (a *api) allowSecretHolder(r *http.Request, _ string) (account.Actor, error) {
	if !a.holdsSecret(r) {
		return account.Actor{}, errNeedsSecret
	}
	return account.Actor{}, nil
}

func (a *api) holdsSecret(r *http.Request) bool {
	return sameSecret(r.Header.Get(client.OperatorHeader), a.OperatorToken)
}

func sameSecret(given, known string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(known)) == 1
}

func headerKey(r *http.Request) string {
	if scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return r.Header.Get("X-Api-Key")
}

// admit checks a request's key, and leaves its body as JSON without one, whatever its Content-Type claimed.
func (a *api) admit(w http.ResponseWriter, r *http.Request, who access) (call, error) {
	data, err := readBody(w, r, maxJSONBody, errBodyTooLarge)
	if err != nil {
		return call{}, err
	}
	rest, bodyKey := cutBodyKey(data)
	actor, err := who.allow(a, r, cmp.Or(headerKey(r), bodyKey))
	if err == nil && !utf8.Valid(data) {
		err = errBodyNotText // The decoder would silently replace those bytes, in a target too.
	}
	if _, unreadable := url.ParseQuery(r.URL.RawQuery); err == nil && unreadable != nil {
		err = errBadQuery // It would be taken for no filter at all.
	}
	r.Body = io.NopCloser(bytes.NewReader(rest))
	r.Header.Set("Content-Type", "application/json")
	return call{r.Context(), shortener.Caller{Actor: actor, Host: a.Front.Host(r)}, a.Front.Origin(r), w, r}, err
}

// cutBodyKey leaves a body that it can't read to the route, which says why.
func cutBodyKey(data []byte) (rest []byte, key string) {
	var fields map[string]json.RawMessage
	if !bytes.Contains(data, []byte(bodyKeyField)) || json.Unmarshal(data, &fields) != nil || json.Unmarshal(fields[bodyKeyField], &key) != nil {
		return data, ""
	}
	delete(fields, bodyKeyField)
	rest, _ = json.Marshal(fields) // Each value has just been read as JSON.
	return rest, key
}
