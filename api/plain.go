package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/skiff/skiff/internal/link"
)

// maxPlainBody leaves room for a trailing CRLF.
const maxPlainBody = link.MaxURLBytes + 2

// Every answer shares these, to spare two allocations.
var (
	plainText = []string{"text/plain; charset=utf-8"}
	noSniff   = []string{"nosniff"}
)

func (a *api) create(w http.ResponseWriter, r *http.Request) int {
	url, err := a.readURL(w, r)
	id := a.Events.RequestReceived(http.MethodPost, url)
	var alias string
	if err == nil {
		alias, err = a.Links.Shorten(url)
	}
	if err != nil {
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

func readBody(w http.ResponseWriter, r *http.Request, limit int64, tooLarge error) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	} else if err != nil {
		return nil, fmt.Errorf("%w: it ended early or came too slowly", errBadBody)
	}
	return body, nil
}

func (a *api) lookup(w http.ResponseWriter, r *http.Request) int {
	return a.resolve(w, r, func(w http.ResponseWriter, url string) int { return writeLine(w, http.StatusOK, url) })
}

// resolve reads the alias from the decoded path, because chi's parameters are not decoded.
func (a *api) resolve(w http.ResponseWriter, r *http.Request, answer func(w http.ResponseWriter, url string) int) int {
	alias := strings.TrimPrefix(r.URL.Path, "/")
	id := a.Events.RequestReceived(http.MethodGet, alias)
	l, err := a.Links.Resolve(alias)
	if err != nil {
		return a.refuse(w, id, http.MethodGet, err)
	}
	a.Events.ResponseSent(id, http.MethodGet, l.URL)
	return answer(w, l.URL)
}

func (a *api) refuse(w http.ResponseWriter, id, method string, err error) int {
	status, message := a.explain(w, err)
	a.Events.ResponseSent(id, method, strconv.Itoa(status))
	if status == http.StatusNotFound {
		return writeText(w, status, "")
	}
	return writeLine(w, status, message)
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
