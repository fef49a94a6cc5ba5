package dashboard

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/differences"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
)

var (
	deletedPage = newPage[historyView]("deleted", "links")
	renamePage  = newPage[renameView]("rename", "links")
)

// recentChanges is how many changes are shown before the rest are collapsed.
const recentChanges = 5

// historyView is a link and its changes, the newest first.
type historyView struct {
	Link    linkView
	Recent  []changeView
	Earlier []changeView
}

// changeView is one change of a link.
type changeView struct {
	usecase.PastChange
	Differences []history.Difference
	// Undo is the address of the form that takes it back, or empty if the visitor can't.
	Undo string
}

func historyOf(req *request, ref usecase.Ref) (historyView, error) {
	found, err := req.UseCases.Reader.History(req.by, ref)
	if err != nil {
		return historyView{}, err
	}
	shown := viewLink(req, found.Link)

	changes := lists.Convert(found.Changes, func(change usecase.PastChange) changeView {
		view := changeView{PastChange: change, Differences: differences.Of(change)}
		// The link's own buttons delete and restore it.
		if shown.CanManage && shown.DeletedAt == 0 && change.Before != nil && change.After != nil {
			view.Undo = shown.Address("/-/link/restore", "change", strconv.FormatInt(change.Number, 10))
		}
		return view
	})
	recent := min(len(changes), recentChanges)
	return historyView{Link: shown, Recent: changes[:recent], Earlier: changes[recent:]}, nil
}

// showDeletedLink is the page of a link that is in the bin. It keeps the status of one that is gone.
func showDeletedLink(req *request) error {
	view, err := historyOf(req, req.input.linkRef())
	if err != nil {
		return err
	}
	return deletedPage.show(req, http.StatusNotFound, view)
}

// restoreLink brings a link back from the bin, or undoes one of its changes.
func restoreLink(req *request) error {
	const deletion = 0
	change, err := req.input.number("change", 1, deletion)
	if err != nil {
		return err
	}
	restored, err := req.UseCases.Editor.Restore(req.ctx, req.by, req.input.linkRef(), change)
	if err != nil {
		return err
	}

	done := "undone"
	if change == deletion {
		done = "restored"
	}
	req.redirect(linkAddress("/-/link", restored.Ref(), "done", done))
	return nil
}

// renameView is the form for a link's new alias.
type renameView struct {
	Link linkView
	Form form
}

func showRenameForm(req *request) error {
	found, err := managedLink(req)
	if err != nil {
		return err
	}
	f := newForm(url.Values{"new_alias": {found.Alias}})
	return renamePage.show(req, f.status, renameView{Link: viewLink(req, found), Form: f})
}

func renameLink(req *request) error {
	before, err := managedLink(req)
	if err != nil {
		return err
	}
	renamed, refusal := req.UseCases.Editor.Rename(req.ctx, req.by, before.Ref(), req.input.text("new_alias"))
	if refusal == nil {
		req.redirect(linkAddress("/-/link", renamed.Ref(), "done", "renamed"))
		return nil
	}

	refused, err := refusedForm(req, refusal, "alias")
	if err != nil {
		return err
	}
	if refused.Blamed != "" {
		refused.Blamed = "new_alias" // The API's name for it is taken by the parameter that names the link.
	}
	return renamePage.show(req, refused.status, renameView{Link: viewLink(req, before), Form: refused})
}

// fieldLabels has the words of the forms for those fields of a change whose names in the API are not plain.
var fieldLabels = map[string]string{
	"original_url":    "target",
	"start_date":      "start",
	"expire_date":     "end",
	"allowed_users":   "shared with",
	"max_visits":      "limit of visits",
	"redirect_status": "redirect",
	"fallback_url":    "fallback",
}

func fieldLabel(name string) string {
	return cmp.Or(fieldLabels[name], strings.ReplaceAll(name, "_", " "))
}

// instantIn gives the time that a field of a change has, or 0 if it has none.
func instantIn(name, value string) link.Time {
	instant, err := time.Parse(time.RFC3339, value)
	if err != nil || !strings.HasSuffix(name, "_date") {
		return 0
	}
	return link.At(instant)
}
