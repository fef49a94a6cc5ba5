package link

import (
	"fmt"
	"slices"
	"strings"
)

// forbiddenSchemes run code in the visitor's browser, or read the visitor's disk.
var forbiddenSchemes = []string{"javascript", "data", "file", "vbscript"}

// Site is a host and port. The default ports of http and https count as one, since either tends to lead to the other.
type Site struct {
	host string
	port uint16
}

// SiteOf reads HOST or HOST:PORT. What is neither gives a Site that no target has.
func SiteOf(address string) Site {
	t, _ := parseTarget("http://" + address)
	site, _ := t.site()
	return site
}

// Policy says which URLs visitors may be sent to.
type Policy struct {
	schemes []string
	blocked map[string]bool
}

// NewPolicy takes the schemes that are allowed, and the domains that are blocked together with all below them.
func NewPolicy(schemes, blockedDomains []string) (Policy, error) {
	p := Policy{blocked: map[string]bool{}}
	for _, scheme := range schemes {
		switch scheme = strings.ToLower(strings.TrimRight(strings.TrimSpace(scheme), ":/")); {
		case !isScheme(scheme):
			return p, fmt.Errorf("--schemes: %q is no scheme, such as https or mailto", scheme)
		case slices.Contains(forbiddenSchemes, scheme):
			return p, fmt.Errorf("--schemes: %s is never allowed, as it would put visitors at risk", scheme)
		}
		p.schemes = append(p.schemes, scheme)
	}
	for _, domain := range blockedDomains {
		host, err := canonicalHost(strings.TrimLeft(strings.TrimSpace(domain), "*."))
		if err != nil || host == "" || strings.ContainsAny(host, "/:@*?#") {
			return p, fmt.Errorf("--blocked-domains: %q is no domain, such as example.com", domain)
		}
		p.blocked[host] = true
	}
	return p, nil
}

// Location gives the header value that redirects to a URL, or the reason why it is no target. IsOwn knows the sites
// of this service.
func (p Policy) Location(url string, isOwn func(Site) bool) (string, error) {
	t, valid := parseTarget(url)
	allowed := slices.ContainsFunc(p.schemes, func(scheme string) bool { return strings.EqualFold(scheme, t.scheme) })
	switch {
	case !valid || !allowed && strings.Contains(t.scheme, "."):
		return "", fmt.Errorf("%w URL: it has no scheme, such as https://", ErrInvalid)
	case !allowed && slices.Contains(forbiddenSchemes, strings.ToLower(t.scheme)):
		return "", fmt.Errorf("%w URL: its scheme is not allowed, by any setting", ErrInvalid)
	case !allowed:
		return "", fmt.Errorf("%w URL: its scheme is not allowed; --schemes has %s", ErrInvalid, strings.Join(p.schemes, ", "))
	}

	site, err := t.site()
	switch {
	case err != nil:
		return "", err
	case t.needsHost() && site.host == "":
		return "", fmt.Errorf("%w URL: it has no host", ErrInvalid)
	case t.isWeb() && isOwn(site):
		return "", fmt.Errorf("%w URL: it would loop back to this service", ErrInvalid)
	case p.blocks(site.host):
		return "", fmt.Errorf("%w URL: its domain is blocked by --blocked-domains", ErrInvalid)
	case !strings.ContainsFunc(url, needsEscape):
		return url, nil
	}
	return t.location()
}

func (p Policy) blocks(host string) bool {
	for more := len(p.blocked) > 0; more; _, host, more = strings.Cut(host, ".") {
		if p.blocked[host] {
			return true
		}
	}
	return false
}
