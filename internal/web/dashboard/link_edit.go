package dashboard

import (
	"net/http"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

var (
	editPage  = newPage[editView]("edit", "links")
	renewPage = newPage[renewView]("renew", "links")
)

type editView struct {
	Form linkForm
}

func showLinkForm(req *request) error {
	found, err := managedLink(req)
	if err != nil {
		return err
	}
	f := newEditForm(valuesOfLink(found))
	setRoutingRows(f.Values, found.Routing())
	return renderLinkForm(req, found, f, nil)
}

func renderLinkForm(req *request, detail usecase.Detail, f form, outcome *trialOutcome) error {
	shown, err := newLinkForm(req, f, outcome)
	if err != nil {
		return err
	}
	// An owner who is not in the link's team still has to find it among the choices, or saving would take it off.
	if current := choiceOfName(detail.TeamName); current.Value != "" && !slices.Contains(shown.Teams, current) {
		shown.Teams = append(shown.Teams, current)
	}
	shown.Link = new(viewLink(req, detail))
	return editPage.show(req, f.status, editView{Form: shown})
}

// editLink takes every button of the edit form. Only Save changes the link.
func editLink(req *request) error {
	before, err := managedLink(req)
	if err != nil {
		return err
	}
	if isRowButtonPressed(req.r.PostForm) {
		return renderLinkForm(req, before, rearrangedForm(req.input), nil)
	}
	fields, err := typedLinkFields(req.input)
	if err != nil {
		return refuseLinkEdit(req, before, err)
	}
	if isTrialAsked(req.input) {
		return tryLinkEdit(req, before, fields)
	}

	if err := checkListsAreCurrent(req.input, fields.RoutingFields, before.Routing()); err != nil {
		return refuseLinkEdit(req, before, err)
	}
	if _, err := req.UseCases.Editor.Edit(req.ctx, req.by, before.Ref(), fields); err != nil {
		return refuseLinkEdit(req, before, err)
	}
	req.redirect(linkAddress("/-/link", before.Ref(), "done", "saved"))
	return nil
}

func tryLinkEdit(req *request, before usecase.Detail, changed managing.Fields) error {
	outcome, err := tryDraft(req, draftAfterEdit(before, changed))
	if err != nil {
		return refuseLinkEdit(req, before, err)
	}
	return renderLinkForm(req, before, newForm(req.r.PostForm), outcome)
}

func refuseLinkEdit(req *request, before usecase.Detail, refusal error) error {
	refused, err := refusedLinkForm(req, refusal)
	if err != nil {
		return err
	}
	return renderLinkForm(req, before, refused, nil)
}

// renewal is what renewing would do to a link: give it the lifetime of a new one.
type renewal struct {
	ExpiresAt    link.Time
	NeverExpires bool
}

// renewalOf gives nil unless the visitor can renew the link, and that would bring it back or lengthen its life by more
// than a day.
func renewalOf(req *request, shown linkView) *renewal {
	if !shown.CanManage {
		return nil
	}
	expiry := req.UseCases.Creator.DefaultExpiry()
	oneDay := link.Day(1).Start()
	if !shown.Expired && expiry-shown.ExpiresAt <= oneDay {
		return nil
	}
	return &renewal{ExpiresAt: expiry, NeverExpires: expiry == link.Never}
}

// renewView is the question before a live link is renewed.
type renewView struct {
	Link    linkView
	Renewal renewal
}

// renewLink renews an expired link at once. Somebody may have chosen the end of a live one, so there it asks first.
func renewLink(req *request) error {
	before, err := managedLink(req)
	if err != nil {
		return err
	}
	shown := viewLink(req, before)
	offered := renewalOf(req, shown)
	if offered == nil {
		req.redirect(linkAddress("/-/link", before.Ref(), "done", "unrenewed"))
		return nil
	}
	// The confirmation carries the expiry that the user saw. If that has changed since, the user is asked again.
	isAgreed := req.input.posted("replaces") == before.ExpiresAt.UTC().Format(time.RFC3339)
	if !shown.Expired && !isAgreed {
		return renewPage.show(req, http.StatusOK, renewView{Link: shown, Renewal: *offered})
	}

	fields := managing.Fields{ExpiresAt: &offered.ExpiresAt}
	if _, err := req.UseCases.Editor.Edit(req.ctx, req.by, before.Ref(), fields); err != nil {
		return err
	}
	req.redirect(linkAddress("/-/link", before.Ref(), "done", "renewed"))
	return nil
}
