package api

import (
	"bytes"
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// access is who a route lets in. What they may then do is for the use case to say.
type access struct {
	// allow finds who is calling, or refuses them. A caller who is no user gets the zero Actor.
	allow func(g *gate, r *http.Request, key string) (account.Actor, error)
	// security and errors are for the OpenAPI document.
	security []map[string][]string
	errors   []int
}

var (
	anyone = access{allow: (*gate).allowAnyone}
	// users and admins need a key without scopes.
	users  = access{allow: (*gate).allowUser, security: withKey, errors: keyErrors}
	admins = access{allow: (*gate).allowAdmin, security: withKey, errors: keyErrors}

	// These are for the work on links, and take a key that has that scope too.
	readers  = forWork(account.ReadScope)
	creators = forWork(account.CreateScope)
	writers  = forWork(account.WriteScope)
	// operators are admins, and holders of the cluster secret.
	operators = access{
		allow:    (*gate).allowOperator,
		security: slices.Concat(withKey, withOperatorToken),
		errors:   keyErrors,
	}
	secretHolders = access{
		allow:    (*gate).allowSecretHolder,
		security: withOperatorToken,
		errors:   []int{http.StatusUnauthorized, http.StatusServiceUnavailable},
	}
)

// What the OpenAPI document says of credentials.
var (
	securitySchemes = map[string]*huma.SecurityScheme{
		"bearer": {Type: "http", Scheme: "bearer"},
		"key":    {Type: "apiKey", In: "header", Name: "X-Api-Key"},
		"operator": {
			Type:        "apiKey",
			In:          "header",
			Name:        client.OperatorHeader,
			Description: "The file operator.token of a node's data folder.",
		},
	}
	withKey           = []map[string][]string{{"bearer": {}}, {"key": {}}}
	withOperatorToken = []map[string][]string{{"operator": {}}}
	keyErrors         = []int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable,
	}
)

// gate checks the credentials of requests to the REST API.
type gate struct {
	useCases      *shortener.Service
	cluster       Cluster
	operatorToken string
	foundingKey   string
}

func newGate(config Config) *gate {
	return &gate{
		useCases:      config.Links,
		cluster:       config.Cluster,
		operatorToken: config.OperatorToken,
		foundingKey:   config.FoundingKey,
	}
}

func (*gate) allowAnyone(*http.Request, string) (account.Actor, error) {
	return account.Actor{}, nil
}

func forWork(work account.Scopes) access {
	allow := func(g *gate, _ *http.Request, key string) (account.Actor, error) {
		actor, err := g.authenticate(key)
		if err != nil {
			return account.Actor{}, err
		}
		return actor, usecase.Caller{Actor: actor}.Check(work)
	}
	return access{allow: allow, security: withKey, errors: keyErrors}
}

func (g *gate) authenticate(key string) (account.Actor, error) {
	if key == "" {
		return account.Actor{}, usecase.ErrUnauthorized
	}
	return g.useCases.Authenticator.Authenticate(account.HashKey(key))
}

func (g *gate) allowUser(_ *http.Request, key string) (account.Actor, error) {
	actor, err := g.authenticate(key)
	if err != nil {
		return account.Actor{}, err
	}
	if actor.Scopes != account.NoScopes {
		return account.Actor{}, usecase.ErrOutOfScope
	}
	return actor, nil
}

func (g *gate) allowAdmin(r *http.Request, key string) (account.Actor, error) {
	actor, err := g.allowUser(r, key)
	if err != nil {
		return account.Actor{}, err
	}
	if !actor.IsAdmin() {
		return account.Actor{}, usecase.ErrForbidden
	}
	return actor, nil
}

// allowOperator looks for the cluster secret first, because that can be checked with no cluster and no quorum.
func (g *gate) allowOperator(r *http.Request, key string) (account.Actor, error) {
	if g.holdsSecret(r) {
		return account.Actor{}, nil
	}
	if g.cluster.InCluster() {
		return g.allowAdmin(r, key)
	}
	// A node that waits for its cluster has no users yet, and only knows the key that it was started with.
	if g.foundingKey != "" && sameSecret(key, g.foundingKey) {
		return account.Actor{}, nil
	}
	return account.Actor{}, usecase.ErrUnauthorized
}

func (g *gate) allowSecretHolder(r *http.Request, _ string) (account.Actor, error) {
	if !g.holdsSecret(r) {
		return account.Actor{}, errNeedsSecret
	}
	return account.Actor{}, nil
}

// holdsSecret reports whether a request has the token that is derived from the cluster secret.
func (g *gate) holdsSecret(r *http.Request) bool {
	return sameSecret(r.Header.Get(client.OperatorHeader), g.operatorToken)
}

func sameSecret(given, known string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(known)) == 1
}

// keyInHeader gives the key that a request has in either of the two headers, or "".
func keyInHeader(r *http.Request) string {
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return r.Header.Get("X-Api-Key")
}

// bodyKeyField is the field of any JSON body in which a key may come.
const bodyKeyField = "api_dev_key"

// mayHaveKey spares most bodies, which have no key, being parsed twice.
func mayHaveKey(body []byte) bool {
	return bytes.Contains(body, []byte(bodyKeyField))
}

// keyInBody gives the key that a body has, or "". It keeps nothing else of the body in memory.
func keyInBody(body []byte) string {
	if !mayHaveKey(body) {
		return ""
	}
	var fields struct {
		Key string `json:"api_dev_key"`
	}
	if err := json.Unmarshal(body, &fields); err != nil {
		return ""
	}
	return fields.Key
}

// withoutKey takes the key out of a body. One that it can't read comes back as it is, so that the route can say what is
// wrong with it.
func withoutKey(body []byte) []byte {
	if !mayHaveKey(body) {
		return body
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return body
	}
	delete(fields, bodyKeyField)
	rest, _ := json.Marshal(fields) // Each value has just been read as JSON.
	return rest
}
