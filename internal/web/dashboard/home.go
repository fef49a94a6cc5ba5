package dashboard

import (
	"errors"
	"net/url"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/web/problem"
)

var homePage = newPage[homeView]("home", "home")

// homeView is the form for a new link, and an overview of the visitor's links.
type homeView struct {
	Form   linkForm
	FormID string
	// Domains is nil if there is only the default domain.
	Domains []choice
	// Made is the link that has just been made, if any.
	Made *linkView

	// MissingTotals says why there is no overview, if there is none.
	MissingTotals string
	Links         int64
	Visits        int64
	Quota         quotaView
	MostVisited   []linkView
	Newest        []linkView
}

func showHome(req *request) error {
	f, err := prefilledForm(req)
	if err != nil {
		return err
	}
	return renderHome(req, newLinkForm(req, f, nil), justMade(req))
}

// prefilledForm gives the form for a new link, with what the address suggests for it. A bookmarklet opens such an
// address, and so does the offer to make a missing link. Any site can do the same, so this makes no link yet.
func prefilledForm(req *request) (form, error) {
	in := req.input
	values := url.Values{
		"original_url": {in.text("url")},
		"title":        {in.text("title")},
		"custom_alias": {in.text("alias")},
		"domain":       {req.currentDomain().Name()},
	}
	if in.text("domain") == "" {
		return newForm(values), nil
	}

	suggested, refusal := choiceOfDomain(req, in.text("domain"))
	if refusal == nil {
		values.Set("domain", suggested)
		return newForm(values), nil
	}
	refused, err := refusedForm(req, refusal, "domain")
	if err != nil {
		return form{}, err
	}
	refused.Values = values
	return refused, nil
}

// justMade gives the link that the address names as just made. If there is none, or the visitor may not see it, the
// page simply does without.
func justMade(req *request) *linkView {
	alias := req.input.exact("made")
	if alias == "" {
		return nil
	}
	made, err := req.UseCases.Reader.Get(req.by, usecase.Ref{Domain: req.input.text("domain"), Alias: alias})
	if err != nil {
		return nil
	}
	return new(viewLink(req, made))
}

func renderHome(req *request, f linkForm, made *linkView) error {
	overview, err := req.UseCases.Reader.Overview(req.ctx, req.by)
	// While a shard is down there are no totals, but links can still be made.
	var missingTotals string
	if errors.Is(err, cluster.ErrNoQuorum) {
		missingTotals = problem.Of(err, req.Logger).Sentence()
	} else if err != nil {
		return err
	}
	domains, err := domainsForNewLink(req)
	if err != nil {
		return err
	}
	return homePage.show(req, f.status, homeView{
		Form:          f,
		Domains:       domains,
		FormID:        nextFormID(req.input, f.status),
		Made:          made,
		MissingTotals: missingTotals,
		Links:         overview.Links,
		Visits:        overview.Visits,
		Quota:         viewQuota(req.by.User, overview.MadeToday),
		MostVisited:   viewLinks(req, overview.MostVisited),
		Newest:        viewLinks(req, overview.Newest),
	})
}

// createLink takes every button of the form. Those of its rows and its trial make no link.
func createLink(req *request) error {
	if isRowButtonPressed(req.r.PostForm) {
		return renderHome(req, newLinkForm(req, rearrangedForm(req.input), nil), nil)
	}
	fields, err := typedLinkFields(req.input)
	if err != nil {
		return refuseNewLink(req, err)
	}
	draft := managing.Draft{Fields: fields, Domain: req.input.text("domain"), Alias: req.input.text("custom_alias")}
	if isTrialAsked(req.input) {
		return tryNewLink(req, draft)
	}

	made, err := req.UseCases.Creator.Create(req.ctx, req.by, idempotencyKeyOf(req.input), draft)
	if err != nil {
		return refuseNewLink(req, err)
	}
	req.redirect("/-/", "made", made.Alias, "domain", domainAfterCreate(req, made))
	return nil
}

// domainAfterCreate names the domain of the link that was just made. The next form starts on that domain too, so the
// default one has to be named where it is not the current one.
func domainAfterCreate(req *request, made usecase.Detail) string {
	if made.Host == "" && !req.currentDomain().IsDefault() {
		return domain.DefaultName
	}
	return made.Host
}

func tryNewLink(req *request, draft managing.Draft) error {
	if draft.ExpiresAt == nil {
		draft.ExpiresAt = new(req.UseCases.Creator.DefaultExpiry())
	}
	outcome, err := tryDraft(req, draft)
	if err != nil {
		return refuseNewLink(req, err)
	}
	return renderHome(req, newLinkForm(req, newForm(req.r.PostForm), outcome), nil)
}

func refuseNewLink(req *request, refusal error) error {
	refused, err := refusedLinkForm(req, refusal)
	if err != nil {
		return err
	}
	return renderHome(req, newLinkForm(req, refused, nil), nil)
}
