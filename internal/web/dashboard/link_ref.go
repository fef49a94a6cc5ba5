package dashboard

import (
	"net/url"
	"strings"

	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// An alias is not enough to name a link, as every domain has its own. This file has the two ways in which pages name
// one: by the parameters "alias" and "domain", and in a list by one value that has both.

// linkRef gives the link that the request's parameters name.
func (in input) linkRef() usecase.Ref {
	return usecase.Ref{Domain: in.text("domain"), Alias: in.exact("alias")}
}

// linkAddress is address for a page about one link.
func linkAddress(path string, ref usecase.Ref, parameters ...string) string {
	named := []string{"alias", ref.Alias, "domain", ref.Domain}
	return address(path, append(named, parameters...)...)
}

// parametersOfLink gives those that name a link.
func parametersOfLink(ref usecase.Ref) url.Values {
	parameters := url.Values{"alias": {ref.Alias}}
	if ref.Domain != "" {
		parameters.Set("domain", ref.Domain)
	}
	return parameters
}

// pickOf gives the value of a link's checkbox in a list, such as go.example.com/wiki or default/wiki.
func pickOf(ref usecase.Ref) string {
	if domain.NamesDefault(ref.Domain) {
		return domain.DefaultName + "/" + ref.Alias
	}
	return ref.Domain + "/" + ref.Alias
}

// pickedLinks gives the links that a posted form names, in either way.
func (in input) pickedLinks() []usecase.Ref {
	var refs []usecase.Ref
	for _, alias := range in.r.PostForm["alias"] {
		refs = append(refs, usecase.Ref{Domain: in.text("domain"), Alias: alias})
	}
	for _, pick := range in.r.PostForm["link"] {
		// An alias may have slashes, but a host has none.
		name, alias, _ := strings.Cut(pick, "/")
		refs = append(refs, usecase.Ref{Domain: name, Alias: alias})
	}
	return refs
}

// nameOfLink tells a link from those of other domains, for a reader.
func nameOfLink(ref usecase.Ref) string {
	if domain.NamesDefault(ref.Domain) {
		return ref.Alias
	}
	return ref.Domain + "/" + ref.Alias
}

// managedLink gives the link that the request names. It refuses one that the visitor may only see.
func managedLink(req *request) (usecase.Detail, error) {
	found, err := req.UseCases.Reader.Get(req.by, req.input.linkRef())
	if err != nil {
		return usecase.Detail{}, err
	}
	if !found.CanManage {
		return usecase.Detail{}, usecase.ErrForbidden
	}
	return found, nil
}
