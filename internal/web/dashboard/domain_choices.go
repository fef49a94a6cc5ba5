package dashboard

import (
	"slices"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// currentDomain is the domain that the dashboard is being used on.
func (req *request) currentDomain() *domain.Domain {
	return req.UseCases.Domains.Serving(req.by.Host)
}

// domainLabel is what pages call a domain.
func domainLabel(d domain.Domain) string {
	if d.IsDefault() {
		return "Default domain"
	}
	return d.Host
}

// domainsForFilter gives the choices of a list's filter, or nil if they would all show the same links.
func domainsForFilter(req *request) ([]choice, error) {
	all, err := req.UseCases.Domains.Known()
	if err != nil {
		return nil, err
	}
	// Other users' links are listed only when their domain is chosen.
	showsMore := func(d domain.Domain) bool { return d.SharedLinks && !req.by.SeesAll() }
	anyShowsMore := slices.ContainsFunc(all, showsMore)
	if len(all) == 1 && !anyShowsMore {
		return nil, nil
	}

	var choices []choice
	for _, d := range all {
		label := domainLabel(d)
		if showsMore(d) {
			label += " (shared)"
		}
		choices = append(choices, choice{Value: d.Name(), Label: label})
	}
	return choices, nil
}

// choiceOfDomain gives the value that a select has for a domain, however the visitor has spelt its name.
func choiceOfDomain(req *request, typed string) (string, error) {
	named, err := req.UseCases.Domains.Named(typed)
	if err != nil {
		return "", usecase.BlameIf("domain", err, fsm.ErrNoDomain)
	}
	return named.Name(), nil
}
