package dashboard

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// linkFields are the fields of a link's form that a mistake can be shown beside. Its routing and its trial have more.
var linkFields = []string{
	"original_url", "custom_alias", "title", "tags", "expire_date",
	"allowed_users", "password", "max_visits", "redirect_status", "owner", "domain", "team", "members", "utm",
}

// linkForm is the form that makes a link, or edits one.
type linkForm struct {
	form
	// Link is nil for a new link.
	Link *linkView
	// DefaultExpiry is when a new link expires if the visitor picks no date.
	DefaultExpiry  link.Time
	DefaultIsNever bool
	// SetsOwner shows the field for the owner.
	SetsOwner bool
	// Teams are those that the link can be given to.
	Teams []choice
	Trial trialView
}

// newLinkForm takes the outcome of a trial, or nil.
func newLinkForm(req *request, f form, outcome *trialOutcome) (linkForm, error) {
	teams, err := teamChoices(req)
	if err != nil {
		return linkForm{}, err
	}
	expiry := req.UseCases.Creator.DefaultExpiry()
	return linkForm{
		form:           f,
		DefaultExpiry:  expiry,
		DefaultIsNever: expiry == link.Never,
		SetsOwner:      req.by.IsAdmin(),
		Teams:          teams,
		Trial:          trialView{Form: f, Outcome: outcome},
	}, nil
}

// refusedLinkForm is refusedForm for a link's form.
func refusedLinkForm(req *request, refusal error) (form, error) {
	posted := req.r.PostForm
	rowFields := slices.Concat(ruleRows.blameable(posted), splitRows.blameable(posted))
	fields := slices.Concat(linkFields, routingFields, rowFields, trialFields)
	return refusedForm(req, refusal, fields...)
}

// valuesOfLink fills the form in for a link, but for its rows. The times are in UTC, and the page's script moves them
// into the visitor's zone.
func valuesOfLink(detail usecase.Detail) url.Values {
	values := url.Values{
		"original_url":  {detail.URL},
		"title":         {detail.Title},
		"tags":          {strings.Join(detail.Tags, ", ")},
		"owner":         {detail.OwnerName},
		"team":          {detail.TeamName},
		"allowed_users": {strings.Join(detail.AllowedNames, ", ")},
	}
	tickIf(values, "never", detail.ExpiresAt == link.Never)
	for position, value := range link.UTMOf(detail.URL).Values() {
		values.Set(link.UTMNames[position], value)
	}
	if detail.ExpiresAt != link.Never {
		values.Set("expire_date", detail.ExpiresAt.UTC().Format(typedTimeLayout))
	}

	rules := detail.RulesOrDefault()
	tickIf(values, "private", rules.Private && !rules.ForMembers)
	tickIf(values, "members", rules.ForMembers)
	if rules.MaxVisits > 0 {
		values.Set("max_visits", strconv.FormatInt(rules.MaxVisits, 10))
	}
	if status := rules.RedirectStatus(); status != http.StatusFound {
		values.Set("redirect_status", strconv.Itoa(status))
	}
	tickIf(values, "forward_query", rules.ForwardQuery)
	setRoutingValues(values, detail.Routing())
	return values
}

// typedLinkFields gives what the visitor has changed in a link's form.
func typedLinkFields(in input) (managing.Fields, error) {
	expiry, err := typedExpiry(in)
	if err != nil {
		return managing.Fields{}, err
	}
	if err := checkSharing(in); err != nil {
		return managing.Fields{}, err
	}
	const noLimit = 0
	maxVisits, err := in.number("max_visits", 1, noLimit)
	if err != nil {
		return managing.Fields{}, err
	}
	status, err := in.number("redirect_status", http.StatusMovedPermanently, http.StatusFound)
	if err != nil {
		return managing.Fields{}, err
	}
	routingChanges, err := typedRoutingFields(in)
	if err != nil {
		return managing.Fields{}, err
	}

	fields := managing.Fields{
		URL:           ifChanged(in, "original_url", withScheme(in.text("original_url"))),
		ExpiresAt:     expiry,
		Title:         ifChanged(in, "title", in.text("title")),
		Tags:          ifChanged(in, "tags", in.list("tags")),
		Team:          ifChanged(in, "team", in.text("team")),
		Allowed:       ifChanged(in, "allowed_users", in.list("allowed_users")),
		Password:      in.newPassword(),
		MaxVisits:     ifChanged(in, "max_visits", maxVisits),
		Status:        ifChanged(in, "redirect_status", int(status)),
		ForwardQuery:  ifChanged(in, "forward_query", in.checked("forward_query")),
		RoutingFields: routingChanges,
	}
	fields.UTM = typedUTM(in)
	if in.changed("private") || in.changed("members") {
		fields.Private = new(in.checked("private") || in.checked("members"))
		fields.ForMembers = in.checked("members")
	}
	// An empty owner changes nothing. Only admins have that field at all.
	if owner := in.text("owner"); owner != "" {
		fields.Owner = ifChanged(in, "owner", owner)
	}
	if fields.Password == nil && in.checked("no_password") {
		fields.Password = new("")
	}
	return fields, nil
}

// typedUTM gives the values that the visitor has changed. A new target also gets those that the form still shows, unless it
// has its own.
func typedUTM(in input) link.UTMChange {
	var change link.UTMChange
	ofTarget := link.UTMOf(in.text("original_url")).Values()
	for position, name := range link.UTMNames {
		typed := in.text(name)
		isLacking := in.changed("original_url") && ofTarget[position] == "" && typed != ""
		if in.changed(name) || isLacking {
			change[position] = &typed
		}
	}
	return change
}

// typedExpiry gives nil if the expiry stays as it is, or if a new link is to have the default.
func typedExpiry(in input) (*link.Time, error) {
	if in.checked("never") {
		return ifChanged(in, "never", link.Never), nil
	}
	if !in.changed("never") && !in.changed("expire_date") {
		return nil, nil
	}
	if in.text("expire_date") == "" {
		return nil, mistake("expire_date", "pick a date, or tick that it never expires")
	}
	expiry, err := in.instant("expire_date")
	if err != nil {
		return nil, err
	}
	return &expiry, nil
}

// checkSharing refuses a form that names users but does not tick Private. It could mean either, and a wrong guess would
// publish the link.
func checkSharing(in input) error {
	if in.checked("private") && in.checked("members") {
		return mistake("members", "tick either this or Private")
	}
	contradicts := len(in.list("allowed_users")) > 0 && !in.checked("private")
	isVisitorsDoing := in.changed("allowed_users") || in.changed("private")
	if contradicts && isVisitorsDoing {
		return mistake("allowed_users", "only a private link is shared: tick Private, or empty this list")
	}
	return nil
}
