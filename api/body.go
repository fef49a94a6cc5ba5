package api

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// A refused body is read on for this long and this far.
const (
	discardTime  = time.Second
	discardBytes = 64 << 20
)

func readBody(w http.ResponseWriter, r *http.Request, limit int64, tooLarge error) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	} else if err != nil {
		return nil, errBodyCutOff
	}
	return body, nil
}

// discardRest is deferred around a refusal that states its length. Closing a connection that has unread data resets it,
// and a client that is still sending would see that and not the refusal.
func discardRest(w http.ResponseWriter, r *http.Request) (afterRefusing func()) {
	conn := http.NewResponseController(w)
	_ = conn.EnableFullDuplex()
	w.Header().Set("Connection", "close")
	return func() {
		if conn.Flush() == nil && conn.SetReadDeadline(time.Now().Add(discardTime)) == nil {
			_, _ = io.CopyN(io.Discard, r.Body, discardBytes)
		}
	}
}
