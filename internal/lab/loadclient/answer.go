package loadclient

import (
	"bytes"
	"net/http"
	"strconv"
)

var lineEnd = []byte("\r\n")

// parseUsualAnswer reads a success, if the data is just that and has the plainest form. All else is left to net/http, whose
// parser takes longer than a node's lookup does.
func parseUsualAnswer(data []byte) (status int, body []byte, isUsual bool) {
	head, body, isWhole := bytes.Cut(data, []byte("\r\n\r\n"))
	if !isWhole {
		return 0, nil, false
	}
	statusLine, fields, _ := bytes.Cut(head, lineEnd)
	switch string(statusLine) {
	case "HTTP/1.1 200 OK":
		status = http.StatusOK
	case "HTTP/1.1 201 Created":
		status = http.StatusCreated
	default:
		return 0, nil, false
	}

	lengths := 0
	for field := range bytes.SplitSeq(fields, lineEnd) {
		name, value, hasValue := bytes.Cut(field, []byte(": "))
		if !hasValue || !isPrintable(value) {
			return 0, nil, false
		}
		switch string(name) {
		case "Content-Type", "Date", "X-Content-Type-Options":
		case "Content-Length":
			if string(value) != strconv.Itoa(len(body)) {
				return 0, nil, false
			}
			lengths++
		default:
			return 0, nil, false
		}
	}
	return status, body, lengths == 1
}

func isPrintable(text []byte) bool {
	return !bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
