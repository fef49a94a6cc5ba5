package dashboard

import (
	"cmp"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/shortener/routing"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// A trial shows where a chosen sort of visitor would land. A link's page has one for the link as it is saved, and its
// form has one for the link as it is typed.

// trialButton is the name of the button that asks for a trial.
const trialButton = "try"

// trialFields describe the visitor.
var trialFields = []string{"device", "browser", "country", "city", "language", "address", "query", "path", "at"}

// trialView is the box "Try a visitor".
type trialView struct {
	Form form
	// Outcome is nil until a visitor has been tried.
	Outcome *trialOutcome
}

// IsUsed reports whether the box is filled in, or its button was pressed.
func (v trialView) IsUsed() bool {
	return v.Form.Uses(trialButton) || v.Form.Uses(trialFields...)
}

// trialOutcome is where the visitor would land, and why.
type trialOutcome struct {
	Reason client.Reason
	URL    string
	// RuleNumber counts from 1, as the pages do.
	RuleNumber int
	Split      []shareView
}

func outcomeOf(destination client.Destination) *trialOutcome {
	outcome := &trialOutcome{Reason: destination.Reason, URL: destination.URL, Split: viewSplit(destination.Split)}
	if destination.Rule != nil {
		outcome.RuleNumber = *destination.Rule + 1
	}
	return outcome
}

func isTrialAsked(in input) bool {
	return in.r.Form.Has(trialButton)
}

func typedVisitor(in input) (client.Visitor, error) {
	at, err := in.date("at")
	if err != nil {
		return client.Visitor{}, err
	}
	return client.Visitor{
		Device:   in.text("device"),
		Browser:  in.text("browser"),
		Country:  in.text("country"),
		City:     in.text("city"),
		Language: in.text("language"),
		Address:  in.text("address"),
		Query:    in.text("query"),
		Path:     in.text("path"),
		At:       at,
	}, nil
}

// trialOfSavedLink gives the box of a link's page, whose form travels in the query.
func trialOfSavedLink(req *request, ref usecase.Ref) (trialView, error) {
	if !isTrialAsked(req.input) {
		return trialView{Form: newForm(nil)}, nil
	}
	outcome, refusal := trySavedLink(req, ref)
	if refusal == nil {
		return trialView{Form: newForm(req.r.Form), Outcome: outcome}, nil
	}
	refused, err := refusedForm(req, refusal, trialFields...)
	if err != nil {
		return trialView{}, err
	}
	refused.Values = req.r.Form
	return trialView{Form: refused}, nil
}

func trySavedLink(req *request, ref usecase.Ref) (*trialOutcome, error) {
	visitor, err := typedVisitor(req.input)
	if err != nil {
		return nil, err
	}
	destination, err := req.UseCases.Reader.Destination(req.by, ref, visitor)
	if err != nil {
		return nil, err
	}
	return outcomeOf(destination), nil
}

func tryDraft(req *request, draft managing.Draft) (*trialOutcome, error) {
	visitor, err := typedVisitor(req.input)
	if err != nil {
		return nil, err
	}
	destination, err := req.UseCases.Reader.DestinationOfDraft(req.ctx, req.by, draft, visitor)
	if err != nil {
		return nil, err
	}
	return outcomeOf(destination), nil
}

// draftAfterEdit gives a link as an edit would leave it, as far as that decides where it leads.
func draftAfterEdit(before usecase.Detail, changed managing.Fields) managing.Draft {
	rules := before.RulesOrDefault()
	stored := before.Routing()
	after := managing.Fields{
		URL:          cmp.Or(changed.URL, &before.URL),
		ExpiresAt:    cmp.Or(changed.ExpiresAt, &before.ExpiresAt),
		ForwardQuery: cmp.Or(changed.ForwardQuery, &rules.ForwardQuery),
		UTM:          changed.UTM,
		RoutingFields: managing.RoutingFields{
			StartsAt:      cmp.Or(changed.StartsAt, &stored.StartsAt),
			Fallback:      cmp.Or(changed.Fallback, &stored.Fallback),
			ForwardPath:   cmp.Or(changed.ForwardPath, &stored.ForwardPath),
			OverrideQuery: cmp.Or(changed.OverrideQuery, &stored.OverrideQuery),
			Rules:         cmp.Or(changed.Rules, new(routing.ShowRules(stored.Routes))),
			Split:         cmp.Or(changed.Split, new(routing.ShowSplit(stored.Split))),
		},
	}

	// A draft has no visits that it could have used up. One that has expired leads to the same place.
	link.Assign(&rules.MaxVisits, changed.MaxVisits)
	if rules.UsedUp() {
		after.ExpiresAt = new(link.Time(0))
	}
	return managing.Draft{Fields: after, Domain: before.Host, Alias: before.Alias}
}
