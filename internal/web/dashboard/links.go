package dashboard

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/web/intake"
)

const (
	linksPerPage = 25
	// searchRounds is how many short searches one page makes, as long as it has found nothing.
	searchRounds = 4
)

var linksPage = newPage[linksView]("links", "links")

// linksView is the home page: the form for a new link, and one page of a list.
type linksView struct {
	// Composer is nil for a visitor who can't make links.
	Composer *composer
	Form     linkForm

	Filter listFilter
	Chips  []chip
	// Failure says why there is no list, if there is none.
	Failure string
	Links   []linkView
	Count   managing.Count
	// Back is this page, for the forms on it.
	Back string

	// Older and Newest are the addresses of the next page and of the first. Each is empty if this page is that end.
	Older  string
	Newest string
	// Unfinished means that a search ran out of time before it had filled the page.
	Unfinished bool
}

func showLinks(req *request) error {
	f, err := prefilledForm(req)
	if err != nil {
		return err
	}
	return renderLinks(req, f, nil)
}

// renderLinks takes the form for a new link, and the outcome of its trial or nil.
func renderLinks(req *request, f form, outcome *trialOutcome) error {
	endWork, err := req.Intake.StartWork(req.ctx, req.by.ID, intake.PageBytes(linksPerPage))
	if err != nil {
		return err
	}
	defer endWork()

	query := req.listQuery()
	view := linksView{Filter: filterIn(query)}
	view.Back = view.Filter.At(linksPath)
	status := f.status
	// Links can still be made while they can't be listed, as when a shard is down.
	if err := view.fill(req, query); err != nil {
		explained := explain(req, err)
		view.Failure = sentence(explained)
		if req.r.Method != http.MethodPost {
			status = explained.Status
		}
	}

	view.Chips, err = chipsFor(req, view.Filter)
	if err != nil {
		return err
	}
	view.Form, err = newLinkForm(req, f, outcome)
	if err != nil {
		return err
	}
	view.Composer, err = newComposer(req, f, view.wayBackFromComposer(req))
	if err != nil {
		return err
	}
	return linksPage.show(req, status, view)
}

// wayBackFromComposer is this list, unless the form was begun on another page.
func (v linksView) wayBackFromComposer(req *request) string {
	if req.r.Method == http.MethodPost {
		return req.thisPage()
	}
	return v.Filter.At(req.r.URL.Path)
}

// fill reads the page of links, and counts them all.
func (v *linksView) fill(req *request, query url.Values) error {
	selection := v.Filter.selection()
	found, err := search(req, managing.Query{Selection: selection, Limit: linksPerPage, Cursor: query.Get("cursor")})
	if err != nil {
		return err
	}
	v.Links = viewLinks(req, found.Links)
	v.addPages(query, found.Next)

	if v.Older == "" && v.Newest == "" {
		v.Count = managing.Count{Links: int64(len(v.Links))}
		return nil
	}
	v.Count, err = req.UseCases.Reader.Count(req.ctx, req.by, selection)
	v.Count.Links = max(v.Count.Links, int64(len(v.Links)))
	return err
}

// Total words the count, such as "1 link" or "1,000+ links".
func (v linksView) Total() string {
	if v.Count.IsPartial {
		return humanize.Comma(v.Count.Links) + "+ links"
	}
	return countOf(v.Count.Links, "link")
}

// CanManageAny reports whether the page has a link that the visitor may change.
func (v linksView) CanManageAny() bool {
	return slices.ContainsFunc(v.Links, func(shown linkView) bool { return shown.CanManage })
}

// search goes on from page to page until it finds a link, reaches the end, or has used up its rounds.
func search(req *request, query managing.Query) (managing.Page, error) {
	for round := 1; ; round++ {
		found, err := req.UseCases.Reader.List(req.ctx, req.by, query)
		if err != nil {
			return managing.Page{}, err
		}
		if len(found.Links) > 0 || found.Next == "" || round == searchRounds {
			return found, nil
		}
		query.Cursor = found.Next
	}
}

// addPages links to the pages around this one.
//
// A search may take several requests to find anything. Until it has, the next address says "fruitless", so that the
// page with the first match still counts as the first, and offers no way back to empty ones.
func (v *linksView) addPages(asked url.Values, nextCursor string) {
	isFirstPage := asked.Get("cursor") == "" || asked.Has("fruitless")
	if !isFirstPage {
		v.Newest = v.Filter.At(linksPath)
	}
	if nextCursor == "" {
		return
	}

	next := v.Filter.Query()
	next.Set("cursor", nextCursor)
	if isFirstPage && len(v.Links) == 0 {
		next.Set("fruitless", "yes")
	}
	v.Older = addressWith(linksPath, next)
	v.Unfinished = len(v.Links) < linksPerPage
}
