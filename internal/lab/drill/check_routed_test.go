package drill

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

const (
	ownTarget      = "https://example.com/own"
	otherShare     = "https://example.com/other-share"
	fallbackTarget = "https://example.com/fallback"
	defaultTarget  = "https://example.com/default"

	// In cleanHistory, this node has no quorum from one second on, and holds what was acknowledged before 900 ms.
	loneNode = 1
	// This one always has a quorum.
	soundNode = 2
	// This is a time of that fault.
	duringFault = 1500 * ms
)

// cleanRoute gives a route that every node holds. Those with dates are live from 500 ms on.
func cleanRoute(feature Feature) *Route {
	route := &Route{
		Feature:     feature,
		Host:        "brand.example",
		Path:        string(feature),
		Targets:     []string{ownTarget},
		DomainAdded: Span{Start: 10 * ms, End: 20 * ms},
		MadeAt:      30 * ms,
	}
	switch feature {
	case SharedAlias:
		route.DefaultTarget = defaultTarget
	case FallBack:
		// This domain does not fall back.
		route.Targets = nil
		route.DefaultTarget = defaultTarget
	case StartDate:
		route.StartsAt = 500 * ms
	case FallbackURL:
		route.StartsAt = 500 * ms
		route.EndsAt = time.Hour
		route.Fallback = fallbackTarget
	case Split:
		route.Targets = []string{ownTarget, otherShare}
	case LooseSpelling, ForwardedPath, TargetRules:
	}
	return route
}

// cleanRouted has one route for each feature, which every node serves rightly in the calm and at the end.
func cleanRouted() Routed {
	var routed Routed
	for _, feature := range allFeatures {
		route := cleanRoute(feature)
		routed.Routes = append(routed.Routes, route)

		location := ownTarget
		if len(route.Targets) == 0 {
			location = notFound
		}
		for node := range int(ThreeVoters) {
			routed.Openings = append(routed.Openings,
				openingOf(route, node, 600*ms, location),
				openingOf(route, node, time.Minute, location))
			if feature == StartDate {
				routed.Openings = append(routed.Openings, openingOf(route, node, 100*ms, notFound))
			}
		}
	}
	return routed
}

// These stand for a location where an opening got none.
const (
	notFound    = "404"
	unavailable = "503"
)

// openingOf gives an opening that was answered after a millisecond.
func openingOf(route *Route, node int, start time.Duration, location string) Opening {
	opening := Opening{Span: Span{Start: start, End: start + ms}, Node: node, Route: route, Draw: "draw=1"}
	switch location {
	case notFound:
		opening.Status = 404
	case unavailable:
		opening.Status = 503
	default:
		opening.Status = 302
		opening.Text = location
	}
	return opening
}

func addOpening(opening Opening) func(*History) {
	return func(h *History) { h.Routed.Openings = append(h.Routed.Openings, opening) }
}

// addAnswer adds an opening of the feature's clean route.
func addAnswer(feature Feature, node int, start time.Duration, location string) func(*History) {
	return addOpening(openingOf(cleanRoute(feature), node, start, location))
}

func dropOpenings(matches func(Opening) bool) func(*History) {
	return func(h *History) { h.Routed.Openings = slices.DeleteFunc(h.Routed.Openings, matches) }
}

func addFailedDomain(node int) func(*History) {
	write := RoutedWrite{Span: Span{Start: duringFault, End: duringFault + ms}, Node: node, Host: "b.example", Failure: "503"}
	return func(h *History) { h.Routed.Writes = append(h.Routed.Writes, write) }
}

func TestCheckerFindsWrongDomains(t *testing.T) {
	newLink := cleanRoute(SharedAlias)
	newLink.MadeAt = 1200 * ms
	newDomain := cleanRoute(FallBack)
	newDomain.DomainAdded = Span{Start: 1100 * ms, End: 1200 * ms}
	newDomain.MadeAt = 1200 * ms
	slowDomain := cleanRoute(FallBack)
	slowDomain.DomainAdded = Span{Start: 100 * ms, End: 1200 * ms}
	slowDomain.MadeAt = 1200 * ms

	assertBrokenRules(t, map[string]spoiling{
		"new link denied, even without a quorum": {
			spoil: addOpening(openingOf(newLink, loneNode, duringFault, notFound)),
			want:  []Rule{NoFalse404},
		},
		"another brand's link": {
			spoil: addAnswer(SharedAlias, soundNode, 40*ms, "https://example.com/other-brand"),
			want:  []Rule{RightTarget},
		},
		"default link in place of a new one": {
			spoil: addOpening(openingOf(newLink, soundNode, duringFault, defaultTarget)),
			want:  []Rule{RightTarget},
		},
		"new domain missed by a ready node": {
			spoil: addOpening(openingOf(newDomain, soundNode, duringFault, defaultTarget)),
			want:  []Rule{RightTarget},
		},
		"domain forgotten by a cut-off node": {
			spoil: addAnswer(SharedAlias, loneNode, duringFault, defaultTarget),
			want:  []Rule{RightTarget},
		},
		"a cut-off node may miss a new domain": {
			spoil: addOpening(openingOf(newDomain, loneNode, duringFault, defaultTarget)),
		},
		"a cut-off node may miss a new link": {
			spoil: addOpening(openingOf(newLink, loneNode, duringFault, defaultTarget)),
		},
		"a domain that waited its full second may have passed a node over": {
			spoil: addOpening(openingOf(slowDomain, soundNode, duringFault, defaultTarget)),
		},
		"link lost on one node": {
			spoil: dropOpenings(func(o Opening) bool {
				return o.Route.Feature == LooseSpelling && o.Node == 0 && o.Start == time.Minute
			}),
			want: []Rule{NoLostWrite},
		},
	})
}

func TestCheckerFindsWrongDates(t *testing.T) {
	acrossStart := openingOf(cleanRoute(StartDate), soundNode, 400*ms, notFound)
	acrossStart.End = 600 * ms
	servedAcrossStart := openingOf(cleanRoute(StartDate), soundNode, 400*ms, ownTarget)
	servedAcrossStart.End = 600 * ms
	ended := cleanRoute(FallbackURL)
	ended.EndsAt = 700 * ms

	assertBrokenRules(t, map[string]spoiling{
		"served before its start": {
			spoil: addAnswer(StartDate, soundNode, 490*ms, ownTarget),
			want:  []Rule{KeepsDates},
		},
		"denied after its start": {
			spoil: addAnswer(StartDate, soundNode, 510*ms, notFound),
			want:  []Rule{NoFalse404},
		},
		"a request across the start may be denied": {spoil: addOpening(acrossStart)},
		"a request across the start may be served": {spoil: addOpening(servedAcrossStart)},
		"fallback before the start":                {spoil: addAnswer(FallbackURL, soundNode, 490*ms, fallbackTarget)},
		"fallback after the end":                   {spoil: addOpening(openingOf(ended, soundNode, 710*ms, fallbackTarget))},
		"404 in place of the fallback": {
			spoil: addAnswer(FallbackURL, soundNode, 490*ms, notFound),
			want:  []Rule{NoFalse404},
		},
		"fallback while live": {
			spoil: addAnswer(FallbackURL, soundNode, 510*ms, fallbackTarget),
			want:  []Rule{KeepsDates},
		},
		"served after its end": {
			spoil: addOpening(openingOf(ended, soundNode, 710*ms, ownTarget)),
			want:  []Rule{KeepsDates},
		},
	})
}

func TestCheckerFindsWrongChoices(t *testing.T) {
	otherVisitor := openingOf(cleanRoute(Split), soundNode, 700*ms, otherShare)
	otherVisitor.Draw = "draw=2"
	withoutDraw := openingOf(cleanRoute(Split), soundNode, 700*ms, ownTarget)
	withoutDraw.Draw = ""

	assertBrokenRules(t, map[string]spoiling{
		"wrong rule": {
			spoil: addAnswer(TargetRules, soundNode, 700*ms, otherShare),
			want:  []Rule{RightTarget},
		},
		"visitor changes sides": {
			spoil: addAnswer(Split, soundNode, 700*ms, otherShare),
			want:  []Rule{KeepsDraw},
		},
		"another visitor may get another share": {spoil: addOpening(otherVisitor)},
		"no draw to keep":                       {spoil: addOpening(withoutDraw), want: []Rule{KeepsDraw}},
		"one share for all": {
			spoil: func(h *History) {
				for visitor := range minVisitorsForSpread {
					opening := openingOf(cleanRoute(Split), soundNode, 700*ms, ownTarget)
					opening.Draw = fmt.Sprint("draw=", visitor)
					h.Routed.Openings = append(h.Routed.Openings, opening)
				}
			},
			want: []Rule{RightTarget},
		},
	})
}

func TestCheckerFindsMissingServiceOfRoutes(t *testing.T) {
	delayed := openingOf(cleanRoute(ForwardedPath), loneNode, duringFault, ownTarget)
	delayed.End = duringFault + 2*time.Second
	newLink := cleanRoute(ForwardedPath)
	newLink.MadeAt = 1200 * ms
	slowRefusal := openingOf(newLink, loneNode, duringFault, unavailable)
	slowRefusal.End = duringFault + 6*time.Second

	assertBrokenRules(t, map[string]spoiling{
		"opening fails with a quorum": {
			spoil: addAnswer(TargetRules, soundNode, duringFault, unavailable),
			want:  []Rule{StaysUp},
		},
		"write fails with a quorum":    {spoil: addFailedDomain(soundNode), want: []Rule{StaysUp}},
		"a write may fail without one": {spoil: addFailedDomain(loneNode)},
		"held link refused": {
			spoil: addAnswer(LooseSpelling, loneNode, duringFault, unavailable),
			want:  []Rule{StaysUp},
		},
		"held link delayed":         {spoil: addOpening(delayed), want: []Rule{StaysUp}},
		"a new link may be refused": {spoil: addOpening(openingOf(newLink, loneNode, duringFault, unavailable))},
		"slow refusal":              {spoil: addOpening(slowRefusal), want: []Rule{StaysUp}},
		"a feature is only tried at the end": {
			spoil: dropOpenings(func(o Opening) bool { return o.Route.Feature == Split && o.Start < time.Minute }),
			want:  []Rule{EnoughTraffic},
		},
		"no link is tried before its start": {
			spoil: dropOpenings(func(o Opening) bool { return o.Start < o.Route.StartsAt }),
			want:  []Rule{EnoughTraffic},
		},
	})
}
