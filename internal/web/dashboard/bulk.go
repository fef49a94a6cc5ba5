package dashboard

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/shortener/managing"
)

// A change in bulk takes three pages: a form that says what to do, a preview, and the result. Each carries the whole
// request in hidden fields, so that any node can serve the next.

// The fields that every step has.
const (
	actionField = "action"
	// allField picks all the links of the list, in place of the ticked ones.
	allField = "all"
	// stepField is the button that was pressed.
	stepField = "step"
)

var (
	bulkFormPage    = newPage[bulkView]("bulk", "links")
	bulkPreviewPage = newPage[bulkView]("bulk-preview", "links")
	bulkResultPage  = newPage[bulkResultView]("bulk-result", "links")
)

// bulkView is a change in bulk that has not been made yet.
type bulkView struct {
	Action bulkAction
	Form   form
	// Subject says which links it is for.
	Subject string
	// Carried has the hidden fields.
	Carried url.Values
	Back    string
	Teams   []choice
	Preview managing.BulkResult
}

func changeInBulk(req *request) error {
	in := req.input
	action, found := bulkActionNamed(in.posted(actionField))
	if !found {
		return errBadForm
	}
	request := managing.BulkRequest{Refs: in.pickedLinks(), Action: action.kind}
	subject := countOf(int64(len(request.Refs)), "ticked link")
	if in.checked(allField) {
		request.Refs = nil
		request.Selection = new(filterIn(req.listQuery()).selection())
		subject = "all links of the list"
	} else if len(request.Refs) == 0 {
		req.goBack("done", "unpicked")
		return nil
	}

	view := bulkView{Action: action, Form: newForm(req.r.PostForm), Subject: subject, Back: req.thisPage()}
	step := in.posted(stepField)
	if action.read != nil && step != "preview" && step != "apply" {
		return renderBulkForm(req, view)
	}
	if action.read != nil {
		if err := action.read(in, &request); err != nil {
			return refuseBulk(req, view, err)
		}
	}

	if step == "apply" {
		return applyBulk(req, view, request)
	}
	return previewBulk(req, view, request)
}

func renderBulkForm(req *request, view bulkView) error {
	teams, err := teamChoices(req)
	if err != nil {
		return err
	}
	view.Teams = teams
	view.Carried = url.Values{}
	for _, name := range []string{actionField, allField, backField, "link"} {
		view.Carried[name] = req.r.PostForm[name]
	}
	return bulkFormPage.show(req, view.Form.status, view)
}

func refuseBulk(req *request, view bulkView, refusal error) error {
	if view.Action.read == nil {
		return refusal
	}
	refused, err := refusedForm(req, refusal, view.Action.fields...)
	if err != nil {
		return err
	}
	view.Form = refused
	return renderBulkForm(req, view)
}

func previewBulk(req *request, view bulkView, request managing.BulkRequest) error {
	view.Carried = maps.Clone(req.r.PostForm)
	view.Carried.Del(stepField)
	// With this key the change has the preview's id, by which the page follows its progress.
	view.Carried.Set(formIDField, rand.Text())

	preview, err := req.UseCases.Bulks.Preview(req.ctx, req.by, view.Carried.Get(formIDField), request)
	if err != nil {
		return refuseBulk(req, view, err)
	}
	view.Preview = preview
	return bulkPreviewPage.show(req, http.StatusOK, view)
}

// bulkResultView is a change in bulk that has been made.
type bulkResultView struct {
	managing.BulkResult
	Title   string
	CanUndo bool
	Back    string
}

// UndoID is the id by which the page follows the progress of its Undo.
func (v bulkResultView) UndoID() history.BulkID {
	return managing.UndoID(v.ID)
}

func applyBulk(req *request, view bulkView, request managing.BulkRequest) error {
	req.allowLongAnswer()
	result, err := req.UseCases.Bulks.Run(req.ctx, req.by, req.input.posted(formIDField), request)
	if err != nil {
		return refuseBulk(req, view, err)
	}
	return showBulkResult(req, result, view.Action.done, request.Action != managing.BulkPurge)
}

// showBulkResult takes the word for what was done, such as "deleted".
func showBulkResult(req *request, result managing.BulkResult, done string, canUndo bool) error {
	return bulkResultPage.show(req, http.StatusOK, bulkResultView{
		BulkResult: result,
		Title:      countOf(int64(result.Changed), "link") + " " + done,
		CanUndo:    canUndo && result.Changed > 0,
		Back:       req.thisPage(),
	})
}

func undoBulk(req *request) error {
	req.allowLongAnswer()
	result, err := req.UseCases.Bulks.Undo(req.ctx, req.by, history.BulkID(req.input.posted("id")))
	if err != nil {
		return err
	}
	if result.Failed == 0 {
		req.goBack("done", "undone")
		return nil
	}
	return showBulkResult(req, result, "put back", false)
}

// serveBulkProgress answers the page's script with a bare number.
func serveBulkProgress(req *request) error {
	changed, err := req.UseCases.Bulks.Progress(req.ctx, req.by, history.BulkID(req.input.text("id")))
	if err != nil {
		return err
	}
	req.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = fmt.Fprint(req.w, changed) // A browser that has gone needs no answer.
	return nil
}

// allowLongAnswer lifts the server's limit on how long an answer may take.
func (req *request) allowLongAnswer() {
	const longestBulk = time.Hour
	_ = http.NewResponseController(req.w).SetWriteDeadline(time.Now().Add(longestBulk)) // Only a closed connection refuses.
}
