package link

import (
	"slices"
	"strings"
)

// Replacing gives the change that puts one text in the place of another, in every target of the link.
func (l Link) Replacing(from, to string) Change {
	routing := l.Routing()

	routes := slices.Clone(routing.Routes)
	for i := range routes {
		routes[i].URL = strings.ReplaceAll(routes[i].URL, from, to)
	}
	split := slices.Clone(routing.Split)
	for i := range split {
		split[i].URL = strings.ReplaceAll(split[i].URL, from, to)
	}

	return Change{
		URL: ifOther(strings.ReplaceAll(l.URL, from, to), l.URL),
		RoutingChange: RoutingChange{
			Fallback: ifOther(strings.ReplaceAll(routing.Fallback, from, to), routing.Fallback),
			Routes:   ifOtherList(routes, routing.Routes),
			Split:    ifOtherList(split, routing.Split),
		},
	}
}

// Targets gives every URL that the link may lead to.
func (l Link) Targets() []string {
	return append([]string{l.URL}, l.Routing().Targets()...)
}
