package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/web/front"
)

const (
	maxJSONBody     = 4 << 20
	bodyReadTimeout = 30 * time.Second
	// longestRequest is for work whose time grows with the database.
	longestRequest = 6 * time.Hour
)

// call is a request to the REST API that has been let in.
type call struct {
	ctx context.Context
	by  usecase.Caller
	// origin is what the short URLs in its answer start with.
	origin front.Origin
	// now is the cluster's time.
	now link.Time
	w   http.ResponseWriter
	r   *http.Request
}

// callKey carries a call through huma, in the request's context.
type callKey struct{}

// wantsBody is false for a HEAD request, for which a long download need not be made.
func (c call) wantsBody() bool {
	return c.ctx.Value(headKey{}) == nil
}

// allowLongAnswer lifts the server's limit on how long an answer may take.
func (c call) allowLongAnswer() {
	deadline := time.Now().Add(longestRequest)
	_ = http.NewResponseController(c.w).SetWriteDeadline(deadline) // Only a closed connection refuses.
}

// noInput is the input of a route that takes none.
type noInput = struct{}

// body is an input or an answer that is all JSON.
type body[T any] struct{ Body T }

func answer[T any](value T) *body[T] {
	return &body[T]{Body: value}
}

// file is an answer that is sent as it is.
type file struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

// route serves an operation and documents it. The operation's path is relative to restPrefix, and its id is also its
// label in the metrics.
//
// A request is first admitted. Then huma decodes it into an In, and serve gives the answer or an error.
func route[In, Out any](rest *restAPI, who access, op huma.Operation, serve func(call, *In) (*Out, error)) {
	op.Path = restPrefix + op.Path
	op.Security = who.security
	op.Errors = slices.Concat(op.Errors, who.errors)
	op.MaxBodyBytes = -1 // Huma needs no limit, as admit has read the body within its own.
	op.BodyReadTimeout = bodyReadTimeout
	op.Middlewares = huma.Middlewares{rest.admission(op.OperationID, who)}

	huma.Register(rest.operations, op, func(ctx context.Context, in *In) (*Out, error) {
		c := ctx.Value(callKey{}).(call)
		out, err := serve(c, in)
		if err != nil {
			explained := explain(c.w, err, rest.logger)
			return nil, (*restError)(presentProblem(explained))
		}
		return out, nil
	})
}

// admission is the middleware that times a request, and passes it on to huma only if it is admitted.
func (rest *restAPI) admission(operationID string, who access) func(huma.Context, func(huma.Context)) {
	demand := demandOf(operationID)
	return func(ctx huma.Context, next func(huma.Context)) {
		admitAndServe := func(w http.ResponseWriter, r *http.Request) int {
			applicant := &applicant{rest: rest, w: w, r: r, who: who, demand: demand}
			defer applicant.release()
			admitted, err := applicant.admit()
			if err != nil {
				return applicant.refuse(err)
			}
			next(huma.WithValue(ctx, callKey{}, admitted))
			return ctx.Status()
		}
		r, w := humachi.Unwrap(ctx)
		measured := rest.timer.measure(operationID, admitAndServe)
		measured(w, r)
	}
}

// strict makes an operation refuse a query parameter that it does not know. The routes of the first release ignore those.
func strict(op huma.Operation) huma.Operation {
	op.RejectUnknownQueryParameters = true
	return op
}
