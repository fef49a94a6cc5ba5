// Package differences writes what a change did to a link, field by field, for people to read.
package differences

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/shortener/routing"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// Of lists the fields that a change has touched. For a link that came or went, that is only its target.
func Of(c usecase.PastChange) []history.Difference {
	if c.Before == nil || c.After == nil {
		return history.Compare(targetOf(c.Before), targetOf(c.After))
	}
	passwords := history.PasswordDifference(c.Before.RulesOrDefault().Password, c.After.RulesOrDefault().Password)
	return append(history.Compare(fieldsOf(*c.Before), fieldsOf(*c.After)), passwords...)
}

func targetOf(state *usecase.Detail) []history.Field {
	if state == nil {
		return nil
	}
	return []history.Field{{Name: "original_url", Value: state.URL}}
}

func fieldsOf(d usecase.Detail) []history.Field {
	rules := d.RulesOrDefault()
	return []history.Field{
		{Name: "alias", Value: d.Alias},
		{Name: "original_url", Value: d.URL},
		{Name: "title", Value: d.Title},
		{Name: "tags", Value: history.List(d.Tags)},
		{Name: "owner", Value: d.OwnerName},
		{Name: "team", Value: d.TeamName},
		{Name: "start_date", Value: history.Instant(rules.StartsAt)},
		{Name: "expire_date", Value: history.Instant(d.ExpiresAt)},
		{Name: "visibility", Value: string(usecase.VisibilityOf(d.Link))},
		{Name: "allowed_users", Value: history.List(d.AllowedNames)},
		{Name: "max_visits", Value: history.Number(rules.MaxVisits, 0)},
		{Name: "redirect_status", Value: strconv.Itoa(rules.RedirectStatus())},
		{Name: "fallback_url", Value: rules.Fallback},
		{Name: "forward_path", Value: history.Switch(rules.ForwardPath)},
		{Name: "forward_query", Value: history.Switch(rules.ForwardQuery)},
		{Name: "override_query", Value: history.Switch(rules.OverrideQuery)},
		{Name: "rules", Value: asJSON(routing.ShowRules(rules.Routes))},
		{Name: "split", Value: asJSON(routing.ShowSplit(rules.Split))},
	}
}

// asJSON writes a list as the API does, and nothing for an empty one.
func asJSON[T client.Rule | client.Share](list []T) string {
	if len(list) == 0 {
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(list) // It can't fail, as there is only text and numbers.
	return strings.TrimSpace(text.String())
}
