package dashboard

import (
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/shortener/audit"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/web/intake"
)

var auditPage = newPage[auditView]("audit", "audit")

// auditView is a page of all changes, with the form that narrows it.
type auditView struct {
	Form    form
	Entries []audit.Entry
	// Older is the address of the next page, if there is one.
	Older string
}

func showAudit(req *request) error {
	view := auditView{Form: newForm(req.r.Form)}
	page, refusal := readAudit(req)
	if refusal != nil {
		refused, err := refusedForm(req, refusal, "user", "from", "to")
		if err != nil {
			return err
		}
		refused.Values = req.r.Form
		view.Form = refused
	}

	view.Entries = page.Entries
	if page.Next != "" {
		query := req.r.URL.Query()
		query.Set("cursor", page.Next)
		view.Older = addressWith("/-/audit", query)
	}
	return auditPage.show(req, view.Form.status, view)
}

func readAudit(req *request) (audit.Page, error) {
	in := req.input
	from, err := in.date("from")
	if err != nil {
		return audit.Page{}, err
	}
	to, err := in.date("to")
	if err != nil {
		return audit.Page{}, err
	}

	endWork, err := req.Intake.StartWork(req.ctx, req.by.ID, intake.PageBytes(usecase.DefaultPageSize))
	if err != nil {
		return audit.Page{}, err
	}
	defer endWork()

	return req.UseCases.Audit.Read(req.ctx, req.by, audit.Query{
		User:   in.text("user"),
		Kind:   history.Kind(in.text("kind")),
		From:   string(from),
		To:     string(to),
		Cursor: in.text("cursor"),
	})
}
