package dashboard

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener"
)

var editPage = newPage[editView]("edit", "links")

// linkFields are those of a link's form that a mistake can be shown beside.
var linkFields = []string{
	"original_url", "custom_alias", "title", "tags", "expire_date", "allowed_users", "password", "max_visits", "redirect_status", "owner",
}

// linkForm is the fields that making and editing a link share.
type linkForm struct {
	form
	// Link is nil for a new one, which would expire at Default.
	Link         *linkView
	Default      link.Time
	NeverDefault bool
	SetsOwner    bool
}

func (q *request) newLinkForm(f form) linkForm {
	expiry := q.Links.DefaultExpiry()
	return linkForm{form: f, Default: expiry, NeverDefault: expiry == link.Never, SetsOwner: q.by.IsAdmin()}
}

// valuesOf fills the form in for a link. The page's script moves its time into the visitor's zone.
func valuesOf(d shortener.Detail) url.Values {
	rules := d.Rules()
	values := url.Values{
		"original_url": {d.URL}, "title": {d.Title}, "tags": {strings.Join(d.Tags, ", ")}, "owner": {d.OwnerName},
		"allowed_users": {strings.Join(d.AllowedNames, ", ")}, "redirect_status": {strconv.Itoa(rules.RedirectStatus())},
	}
	for name, on := range map[string]bool{"never": d.ExpiresAt == link.Never, "private": rules.Private, "forward_query": rules.ForwardQuery} {
		if on {
			values.Set(name, "on")
		}
	}
	if d.ExpiresAt != link.Never {
		values.Set("expire_date", d.ExpiresAt.UTC().Format(typedTime))
		values.Set("expired_before", values.Get("expire_date"))
	}
	if rules.MaxVisits > 0 {
		values.Set("max_visits", strconv.FormatInt(rules.MaxVisits, 10))
	}
	return values
}

// ifChanged leaves out what is as it was, so that an edit of one thing is never refused for another.
func ifChanged[T comparable](typed, before T) *T {
	if typed == before {
		return nil
	}
	return &typed
}

func ifListChanged(typed, before []string) *[]string {
	if slices.Equal(typed, before) {
		return nil
	}
	return &typed
}

// typedFields gives what the form changes of a link; for a new one, of the zero Detail.
func (q *request) typedFields(before shortener.Detail) (f shortener.Fields, err error) {
	rules := before.Rules()
	limit, limitErr := q.number("max_visits", 1, 0)
	status, statusErr := q.number("redirect_status", http.StatusMovedPermanently, http.StatusFound)
	f = shortener.Fields{
		URL: ifChanged(q.text("original_url"), strings.TrimSpace(before.URL)), Title: ifChanged(q.text("title"), strings.TrimSpace(before.Title)),
		Tags: ifListChanged(q.list("tags"), before.Tags), Allowed: ifListChanged(q.list("allowed_users"), before.AllowedNames),
		Private: ifChanged(q.checked("private"), rules.Private), Password: ifChanged(q.r.PostForm.Get("password"), ""),
		MaxVisits: ifChanged(limit, rules.MaxVisits), Status: ifChanged(int(status), rules.RedirectStatus()),
		ForwardQuery: ifChanged(q.checked("forward_query"), rules.ForwardQuery), Owner: ifChanged(cmp.Or(q.text("owner"), before.OwnerName), before.OwnerName),
	}
	if f.Password == nil && q.checked("no_password") {
		f.Password = new("")
	}
	switch typed := q.text("expire_date"); {
	case q.checked("never"):
		f.ExpiresAt = ifChanged(link.Never, before.ExpiresAt)
	case typed == "" && before.Alias != "":
		err = mistake("expire_date", "pick a date, or tick that it never expires")
	case typed != "" && typed != q.text("expired_before"):
		var expiry link.Time
		expiry, err = q.instant("expire_date")
		f.ExpiresAt = &expiry
	}
	return f, cmp.Or(err, limitErr, statusErr)
}

type editView struct{ Form linkForm }

func (q *request) showLinkForm() error {
	found, err := q.Links.Get(q.by, q.r.Form.Get("alias"))
	if err != nil {
		return err
	}
	return q.showEdit(found, newForm(valuesOf(found)))
}

func (q *request) showEdit(d shortener.Detail, f form) error {
	shown := q.newLinkForm(f)
	shown.Link = new(q.view(d))
	return editPage.show(q, f.status, editView{shown})
}

func (q *request) editLink() error {
	before, err := q.Links.Get(q.by, q.r.Form.Get("alias"))
	if err != nil {
		return err
	}
	fields, err := q.typedFields(before)
	if err == nil {
		_, err = q.Links.Edit(q, q.by, before.Alias, fields)
	}
	if err == nil {
		q.goTo("/-/link", "alias", before.Alias, "done", "saved")
		return nil
	}
	f, err := q.refused(err, linkFields...)
	if err != nil {
		return err
	}
	return q.showEdit(before, f)
}

// renewLink gives a link the life of a new one, unless it has more.
func (q *request) renewLink() error {
	before, err := q.Links.Get(q.by, q.r.Form.Get("alias"))
	if err == nil {
		_, err = q.Links.Edit(q, q.by, before.Alias, shortener.Fields{ExpiresAt: new(max(before.ExpiresAt, q.Links.DefaultExpiry()))})
	}
	if err == nil {
		q.goTo("/-/link", "alias", before.Alias, "done", "renewed")
	}
	return err
}
