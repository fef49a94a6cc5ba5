package link

import (
	"net/url"
	"slices"
	"strings"
)

// A link's UTM values are not stored apart. They are parameters of its targets, where the site behind it reads them.

// MaxUTMLength is how many characters a UTM value may have when it is set.
const MaxUTMLength = 255

// UTM has the values of a URL's five UTM parameters. One that the URL lacks is empty.
type UTM struct {
	Source   string
	Medium   string
	Campaign string
	Term     string
	Content  string
}

// UTMNames are the parameters, in the order of UTM.Values and of a UTMChange.
var UTMNames = [...]string{"utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"}

// Values gives the values in the order of UTMNames.
func (u UTM) Values() [len(UTMNames)]string {
	return [...]string{u.Source, u.Medium, u.Campaign, u.Term, u.Content}
}

// UTMOf reads a URL's values. If a parameter is repeated, the first one with a value counts.
func UTMOf(target string) UTM {
	if !strings.Contains(target, "utm_") {
		return UTM{}
	}

	var values [len(UTMNames)]string
	_, query, _ := cutQuery(target)
	for parameter := range strings.SplitSeq(query, "&") {
		position := slices.Index(UTMNames[:], parameterName(parameter))
		if position >= 0 && values[position] == "" {
			values[position] = parameterValue(parameter)
		}
	}
	return UTM{Source: values[0], Medium: values[1], Campaign: values[2], Term: values[3], Content: values[4]}
}

// cutQuery takes a URL apart. The query lacks its question mark, and the fragment includes its #.
func cutQuery(target string) (beforeQuery, query, fragment string) {
	beforeFragment, fragment := cutBefore(target, '#')
	beforeQuery, query, _ = strings.Cut(beforeFragment, "?")
	return beforeQuery, query, fragment
}

// parameterValue gives the value in "name=value", without its escapes if they stand for text.
func parameterValue(parameter string) string {
	_, escaped, _ := strings.Cut(parameter, "=")
	value, err := url.QueryUnescape(escaped)
	if err != nil || checkLine("value", value) != nil {
		return escaped
	}
	return value
}

// UTMChange has new values, in the order of UTMNames. One that is nil stays as it is, and an empty one is removed.
type UTMChange [len(UTMNames)]*string

// WrittenInto gives a URL with the new values. Its other parameters keep their order and their spelling.
func (c UTMChange) WrittenInto(target string) string {
	beforeQuery, query, fragment := cutQuery(target)
	var before []string
	if query != "" {
		before = strings.Split(query, "&")
	}

	after := slices.Clone(before)
	for position, value := range c {
		if value != nil {
			after = withParameter(after, UTMNames[position], *value)
		}
	}

	switch {
	case slices.Equal(before, after):
		return target
	case len(after) == 0:
		return beforeQuery + fragment
	default:
		return beforeQuery + "?" + strings.Join(after, "&") + fragment
	}
}

// withParameter gives the parameters with just one of that name, or with none if the value is empty.
func withParameter(parameters []string, name, value string) []string {
	hasName := func(parameter string) bool { return parameterName(parameter) == name }
	if value == "" {
		return slices.DeleteFunc(parameters, hasName)
	}

	written := name + "=" + url.QueryEscape(value)
	position := slices.IndexFunc(parameters, hasName)
	if position < 0 {
		return append(parameters, written)
	}
	if parameterValue(parameters[position]) == value {
		written = parameters[position]
	}
	return slices.Insert(slices.DeleteFunc(parameters, hasName), position, written)
}

// withUTM writes the values into each target of the live link. The fallback is no part of a campaign.
func (l Link) withUTM(change UTMChange) Link {
	l.URL = change.WrittenInto(l.URL)

	rules := l.RulesOrDefault()
	rules.Routes = slices.Clone(rules.Routes)
	for i := range rules.Routes {
		rules.Routes[i].URL = change.WrittenInto(rules.Routes[i].URL)
	}
	rules.Split = slices.Clone(rules.Split)
	for i := range rules.Split {
		rules.Split[i].URL = change.WrittenInto(rules.Split[i].URL)
	}
	l.SetRules(rules)
	return l
}

// TargetsFit reports whether the link's targets are within their limits of size, which UTM values may make them pass.
func (l Link) TargetsFit() bool {
	isTooLong := func(target string) bool { return len(target) > MaxURLBytes }
	routes := Routing{Routes: l.Routing().Routes}
	split := Routing{Split: l.Routing().Split}
	return !slices.ContainsFunc(l.Targets(), isTooLong) && routes.Size() <= MaxRoutingBytes && split.Size() <= MaxRoutingBytes
}
