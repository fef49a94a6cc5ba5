package link

import "reflect"

// Undoing gives the change that takes back an edit. It names only the fields that the edit changed, so that later edits
// of other fields stay. Visits that were used stay so, and a rename is undone by another.
func Undoing(before, after Record) Change {
	was, is := before.RulesOrDefault(), after.RulesOrDefault()
	change := Change{
		URL:           ifOther(before.URL, after.URL),
		ExpiresAt:     ifOther(before.ExpiresAt, after.ExpiresAt),
		Owner:         ifOther(before.Owner, after.Owner),
		Title:         ifOther(before.Title, after.Title),
		Tags:          ifOtherList(before.Tags, after.Tags),
		Allowed:       ifOtherList(was.Allowed, is.Allowed),
		Password:      ifOther(was.Password, is.Password),
		MaxVisits:     ifOther(was.MaxVisits, is.MaxVisits),
		Status:        ifOther(was.RedirectStatus(), is.RedirectStatus()),
		ForwardQuery:  ifOther(was.ForwardQuery, is.ForwardQuery),
		Team:          ifOther(was.Team, is.Team),
		RoutingChange: undoingRouting(was.Routing, is.Routing),
	}
	if was.Private != is.Private || was.ForMembers != is.ForMembers {
		change.Private = &was.Private
		change.ForMembers = &was.ForMembers
	}
	if change.MaxVisits != nil && is.MaxVisits == 0 {
		// Taking the limit off has cleared the count. Without it, a one-time link would open again.
		change.Used = &was.Used
	}
	return change
}

func undoingRouting(was, is Routing) RoutingChange {
	return RoutingChange{
		StartsAt:      ifOther(was.StartsAt, is.StartsAt),
		Fallback:      ifOther(was.Fallback, is.Fallback),
		ForwardPath:   ifOther(was.ForwardPath, is.ForwardPath),
		OverrideQuery: ifOther(was.OverrideQuery, is.OverrideQuery),
		Routes:        ifOtherList(was.Routes, is.Routes),
		Split:         ifOtherList(was.Split, is.Split),
	}
}

// Differs reports whether two states of a link differ in anything that an edit can set.
func (r Record) Differs(other Record) bool {
	return Undoing(r, other) != Change{} || r.ShownAlias() != other.ShownAlias()
}

// ifOther gives the earlier value if the later one differs, and otherwise nil.
func ifOther[T comparable](earlier, later T) *T {
	if earlier == later {
		return nil
	}
	return &earlier
}

func ifOtherList[T any](earlier, later []T) *[]T {
	bothEmpty := len(earlier) == 0 && len(later) == 0
	if bothEmpty || reflect.DeepEqual(earlier, later) {
		return nil
	}
	return &earlier
}
