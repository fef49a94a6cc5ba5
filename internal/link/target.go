package link

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// Location gives the header value that redirects to a URL, or the reason why it is no target.
//
// It works on the text, because net/url would normalise what it parses. The only changes are those that a header needs:
// punycode for the host, and percent-escapes for spaces and other bytes outside ASCII.
func Location(url string) (string, error) {
	scheme, rest, found := strings.Cut(url, ":")
	if !found || strings.ContainsAny(scheme, "/?#. ") {
		return "", fmt.Errorf("%w URL: it has no scheme, such as https://", ErrInvalid)
	}
	if !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return "", fmt.Errorf("%w URL: its scheme is not allowed", ErrInvalid)
	}
	before, host, after := splitHost(rest)
	if host == "" {
		return "", fmt.Errorf("%w URL: it has no host", ErrInvalid)
	}
	if !strings.ContainsFunc(url, needsEscape) {
		return url, nil
	}
	if strings.ContainsFunc(host, needsEscape) {
		var err error
		if host, err = idna.Lookup.ToASCII(host); err != nil {
			return "", fmt.Errorf("%w URL: its host is no domain name", ErrInvalid)
		}
	}
	return scheme + ":" + escape(before) + host + escape(after), nil
}

// splitHost cuts what follows a scheme around the host, as a browser would: a backslash ends it too.
func splitHost(rest string) (before, host, after string) {
	authority, found := strings.CutPrefix(rest, "//")
	if !found {
		return "", "", rest
	}
	if end := strings.IndexAny(authority, `/\?#`); end >= 0 {
		authority = authority[:end]
	}
	start := strings.LastIndexByte(authority, '@') + 1
	host = authority[start:]
	if port := strings.LastIndexByte(host, ':'); port > strings.LastIndexByte(host, ']') {
		host = host[:port]
	}
	start += len("//")
	return rest[:start], host, rest[start+len(host):]
}

func needsEscape(r rune) bool { return r == ' ' || r >= utf8.RuneSelf }

func escape(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if needsEscape(rune(b)) {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
