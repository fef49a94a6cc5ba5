package dashboard

import (
	"errors"
	"net/http"

	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/web/problem"
)

var errTooManyToDelete = problem.New(http.StatusRequestEntityTooLarge, "up to 1,000 links can be deleted at once")

// deleteLinks deletes the links that are named or ticked, after asking.
func deleteLinks(req *request) error {
	// The form of the first release names its list in this way.
	if !req.r.PostForm.Has(backField) {
		req.r.PostForm.Set(backField, address(linksPath, "q", req.input.posted("q"), "tag", req.input.posted("tag")))
	}
	if req.input.checked(allField) {
		req.r.PostForm.Set(actionField, "delete")
		return changeInBulk(req)
	}
	refs := req.input.pickedLinks()
	if len(refs) == 0 {
		req.goBack("done", "unpicked")
		return nil
	}
	if len(refs) > managing.MaxBatch {
		return errTooManyToDelete
	}

	hasBin := req.UseCases.Editor.HasBin()
	if !isConfirmed(req) {
		return askToDelete(req, refs, hasBin)
	}
	if !hasBin {
		return deleteForGood(req, refs)
	}

	result, err := req.UseCases.Bulks.Run(req.ctx, req.by, "", managing.BulkRequest{Refs: refs, Action: managing.BulkDelete})
	if err != nil {
		return err
	}
	for _, failure := range result.Failures {
		// A link that is gone already is as the visitor wants it.
		if !errors.Is(failure.Err, usecase.ErrNotFound) {
			return failure.Err
		}
	}
	req.goBack("done", "deleted", "undo", string(result.ID))
	return nil
}

func askToDelete(req *request, refs []usecase.Ref, hasBin bool) error {
	text := "A deleted link stops working at once, wherever it is printed. It waits in the bin, with its visits."
	if !hasBin {
		text = "A deleted link stops working at once, wherever it is printed, and its statistics go with it. " +
			"This can't be undone until every node is upgraded."
	}
	what := countOf(int64(len(refs)), "link")
	return askToConfirm(req, question{
		Title:  "Delete " + what + "?",
		Text:   text,
		Items:  lists.Convert(refs, nameOfLink),
		Button: "Delete " + what,
		Back:   req.thisPage(),
	})
}

// deleteForGood is for a cluster whose version has neither the bin nor changes in bulk.
func deleteForGood(req *request, refs []usecase.Ref) error {
	for _, ref := range refs {
		err := req.UseCases.Editor.Delete(req.ctx, req.by, ref)
		if err != nil && !errors.Is(err, usecase.ErrNotFound) {
			return err
		}
	}
	req.goBack("done", "deleted")
	return nil
}
