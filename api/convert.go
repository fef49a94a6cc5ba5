package api

import (
	"net/http"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/shortener/routing"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// This file turns what clients send into what the use cases take. The way back is in present.go.

// draftOf reads a request for a new link.
//
// What it gives goes into the digest of an idempotent request. So the same request must give the same draft in every
// release, down to which fields are nil and which point to a zero value.
func draftOf(asked client.NewLink) managing.Draft {
	draft := managing.Draft{
		Fields: managing.Fields{
			URL:          &asked.OriginalURL,
			Owner:        nilIf(asked.Owner, ""),
			Title:        &asked.Title,
			Tags:         &asked.Tags,
			Private:      isPrivate(nilIf(asked.Visibility, "")),
			Password:     nilIf(asked.Password, ""),
			MaxVisits:    nilIf(asked.MaxVisits, 0),
			Status:       &asked.RedirectStatus,
			ForwardQuery: &asked.ForwardQuery,
			RoutingFields: managing.RoutingFields{
				Fallback:      nilIf(asked.FallbackURL, ""),
				ForwardPath:   nilIf(asked.ForwardPath, false),
				OverrideQuery: nilIf(asked.OverrideQuery, false),
				Rules:         nilIfEmpty(asked.Rules),
				Split:         nilIfEmpty(asked.Split),
			},
			Allowed:    nilIfEmpty(asked.AllowedUsers),
			ForMembers: asked.Visibility == client.Members,
			Team:       nilIf(asked.Team, ""),
			UTM:        utmOfNewLink(asked.UTM),
		},
		Domain:   asked.Domain,
		Alias:    asked.CustomAlias,
		Strategy: link.Strategy(asked.Strategy),
		Salt:     asked.UserName,
	}

	expiry, err := expiryOf(asked.ExpireDate)
	if err != nil {
		draft.Unreadable = err
		return draft
	}
	draft.ExpiresAt = expiry

	start, err := startOf(nilIf(asked.StartDate, ""))
	if err != nil {
		draft.Unreadable = err
		return draft
	}
	draft.StartsAt = start
	return draft
}

// fieldsOf reads a request to change a link.
func fieldsOf(change client.LinkChange) (managing.Fields, error) {
	expiry, err := expiryOf(change.ExpireDate)
	if err != nil {
		return managing.Fields{}, err
	}
	start, err := startOf(change.StartDate.Or(""))
	if err != nil {
		return managing.Fields{}, err
	}
	// A null must not publish a link. Only the word "public" does that.
	visibility := change.Visibility.Or(client.Private)

	// Or gives nil for a field that is left out, and its argument for a null.
	return managing.Fields{
		URL:          change.OriginalURL.Or(""),
		ExpiresAt:    expiry,
		Owner:        change.Owner.Or(""),
		Title:        change.Title.Or(""),
		Tags:         change.Tags.Or(nil),
		Private:      isPrivate(visibility),
		Allowed:      change.AllowedUsers.Or(nil),
		Password:     change.Password.Or(""),
		MaxVisits:    change.MaxVisits.Or(0),
		Status:       change.RedirectStatus.Or(http.StatusFound),
		ForwardQuery: change.ForwardQuery.Or(false),
		ForMembers:   visibility != nil && *visibility == client.Members,
		Team:         change.Team.Or(""),
		UTM:          utmChangeOf(change.UTM),
		RoutingFields: managing.RoutingFields{
			StartsAt:      start,
			Fallback:      change.FallbackURL.Or(""),
			ForwardPath:   change.ForwardPath.Or(false),
			OverrideQuery: change.OverrideQuery.Or(false),
			Rules:         change.Rules.Or(nil),
			Split:         change.Split.Or(nil),
		},
	}, nil
}

// utmOfNewLink leaves alone the values that are not given, which the target may have by itself.
func utmOfNewLink(asked client.UTM) link.UTMChange {
	var change link.UTMChange
	for position, value := range link.UTM(asked).Values() {
		change[position] = nilIf(value, "")
	}
	return change
}

func utmChangeOf(field client.Optional[client.UTMChange]) link.UTMChange {
	none := client.Null[string]()
	asked := field.Or(client.UTMChange{Source: none, Medium: none, Campaign: none, Term: none, Content: none})
	if asked == nil {
		return link.UTMChange{}
	}
	return link.UTMChange{asked.Source.Or(""), asked.Medium.Or(""), asked.Campaign.Or(""), asked.Term.Or(""), asked.Content.Or("")}
}

// expiryOf gives nil for a date that is left out, and link.Never for a null.
func expiryOf(date client.Optional[client.Date]) (*link.Time, error) {
	var leftOut client.Optional[client.Date]
	if date == leftOut {
		return nil, nil
	}
	if date == client.Null[client.Date]() {
		return new(link.Never), nil
	}
	text := string(*date.Or(""))
	expiry, err := link.ParseExpiry(text)
	if err != nil {
		return nil, usecase.FieldError{Field: "expire_date", Err: err}
	}
	return &expiry, nil
}

// startOf gives nil for nil, and the time 0 for an empty date, which is no start.
func startOf(date *client.Date) (*link.Time, error) {
	if date == nil {
		return nil, nil
	}
	if *date == "" {
		return new(link.Time(0)), nil
	}
	start, err := routing.ReadStart(string(*date))
	if err != nil {
		return nil, usecase.FieldError{Field: "start_date", Err: err}
	}
	return &start, nil
}

// isPrivate gives nil if no visibility is given.
func isPrivate(visibility *client.Visibility) *bool {
	if visibility == nil {
		return nil
	}
	return new(*visibility != client.Public)
}

// nilIf gives a pointer to a value, or nil if it is the value that stands for none.
func nilIf[T comparable](value, none T) *T {
	if value == none {
		return nil
	}
	return &value
}

func nilIfEmpty[T any](list []T) *[]T {
	if len(list) == 0 {
		return nil
	}
	return &list
}
