package link

// Choice is the target that a visitor gets.
type Choice struct {
	URL string
	// Rule is the number of the route that has won, and Share that of the share of the split. They count from 1. Both are 0
	// for the link's own URL.
	Rule  int
	Share int
}

// TargetFor picks the target of a live link for a visitor. It asks for their draw only if a split has to decide.
func (l Link) TargetFor(visitor *Visitor, draw func() Draw) Choice {
	if l.Rules == nil {
		return Choice{URL: l.URL}
	}
	if position, found := l.Rules.RouteFor(visitor); found {
		return Choice{URL: l.Rules.Routes[position].URL, Rule: position + 1}
	}
	if len(l.Rules.Split) > 0 {
		position := l.ShareFor(draw())
		return Choice{URL: l.Rules.Split[position].URL, Share: position + 1}
	}
	return Choice{URL: l.URL}
}

// PassOn adds to a location what the link forwards of a visitor's request: the rest of the path, and the raw query.
func (l Link) PassOn(location, rest, query string) string {
	if l.Rules == nil {
		return location
	}
	if l.Rules.ForwardPath {
		location = ForwardPath(location, rest)
	}
	switch {
	case !l.Rules.ForwardQuery:
		return location
	case l.Rules.OverrideQuery:
		return OverrideQuery(location, query)
	default:
		return JoinQuery(location, query)
	}
}

// PassOnToFallback is PassOn for the link's fallback. That is another page than the visitor asked for, so it only gets
// the rest of the path where it has a placeholder.
func (l Link) PassOnToFallback(location, rest string) string {
	if !l.Routing().ForwardPath {
		return location
	}
	return FillPath(location, rest)
}
