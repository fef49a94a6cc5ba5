package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/visits"
)

// maxPlainBody leaves room for a trailing CRLF.
const maxPlainBody = link.MaxURLBytes + 2

// Answers share these, to spare allocations.
var (
	plainText = []string{"text/plain; charset=utf-8"}
	noSniff   = []string{"nosniff"}
	noStore   = []string{"no-store"}
)

func (a *api) create(w http.ResponseWriter, r *http.Request) int {
	url, err := a.readURL(w, r)
	id := a.Events.RequestReceived(http.MethodPost, url)
	var alias string
	if err == nil {
		alias, err = a.Links.Shorten(url)
	}
	if err != nil {
		if errors.Is(err, link.ErrURLTooLong) {
			defer discardRest(w, r)()
		}
		return a.refuse(w, id, http.MethodPost, err)
	}
	a.Events.ResponseSent(id, http.MethodPost, alias)
	return writeLine(w, http.StatusCreated, alias)
}

// readURL takes the body raw, whatever its Content-Type claims.
func (a *api) readURL(w http.ResponseWriter, r *http.Request) (string, error) {
	if a.origins.Check(r) != nil {
		return "", errCrossSite
	}
	body, err := readBody(w, r, maxPlainBody, link.ErrURLTooLong)
	if line, found := bytes.CutSuffix(body, []byte("\n")); found {
		body = bytes.TrimSuffix(line, []byte("\r"))
	}
	return string(body), err
}

func (a *api) lookup(w http.ResponseWriter, r *http.Request) int {
	alias := aliasOf(r)
	id := a.Events.RequestReceived(http.MethodGet, alias)
	l, err := a.Links.LookUp(alias, a.visitOf(r))
	if err != nil {
		return a.refuse(w, id, http.MethodGet, err)
	}
	a.Events.ResponseSent(id, http.MethodGet, l.URL)
	return writeLine(w, http.StatusOK, l.URL)
}

// aliasOf reads the decoded path, because chi's parameters are not decoded.
func aliasOf(r *http.Request) string { return strings.TrimPrefix(r.URL.Path, "/") }

func (a *api) visitOf(r *http.Request) shortener.Visit {
	return shortener.Visit{Source: visits.SourceOf(r.UserAgent(), r.Referer(), a.Front.Country(r)), Glance: r.Method == http.MethodHead}
}

func (a *api) refuse(w http.ResponseWriter, id, method string, err error) int {
	p := a.explain(w.Header(), err)
	a.Events.ResponseSent(id, method, strconv.Itoa(p.Status))
	if p.Status == http.StatusNotFound {
		return writeText(w, p.Status, "")
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(p.Cause)+1))
	return writeLine(w, p.Status, p.Cause)
}

func writeLine(w http.ResponseWriter, status int, line string) int {
	return writeText(w, status, line+"\n")
}

func writeText(w http.ResponseWriter, status int, text string) int {
	header := w.Header()
	header["Content-Type"], header["X-Content-Type-Options"] = plainText, noSniff
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text) // A client that has gone needs no answer.
	return status
}
