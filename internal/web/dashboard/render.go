package dashboard

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/excerpt"
)

//go:embed templates static
var files embed.FS

var templateFuncs = template.FuncMap{
	"asset":       assetAddress,
	"address":     address,
	"devices":     deviceChoices,
	"browsers":    browserChoices,
	"events":      eventChoices,
	"number":      humanize.Comma,
	"count":       countOf,
	"join":        strings.Join,
	"hue":         hueOf,
	"excerpt":     excerptForList,
	"instant":     link.At,
	"fieldLabel":  fieldLabel,
	"instantIn":   instantIn,
	"nameOfLink":  nameOfLink,
	"editActions": editActions,
	"int64":       func(number int) int64 { return int64(number) },
	"day":         func(t link.Time) string { return t.UTC().Format("2 Jan 2006") },
	"rfc3339":     func(t link.Time) string { return t.UTC().Format(time.RFC3339) },
	"utc":         func(t link.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") },
}

// layout has the frame of every page, and the parts that pages share.
var layout = template.Must(
	template.New("layout.html").Funcs(templateFuncs).ParseFS(files,
		"templates/layout.html", "templates/parts.html", "templates/routing-form.html", "templates/trial.html",
		"templates/new-link.html", "templates/changes.html", "templates/chip.html", "templates/report.html"),
)

// page is a template that shows a view of type V.
type page[V any] struct {
	// template parses the page when it is first shown. Parsed pages are many small objects, and so slow down each of Go's collections.
	template func() *template.Template
	// section is the entry of the navigation that the page belongs to, if any.
	section string
}

func newPage[V any](templateName, section string) page[V] {
	parse := func() *template.Template {
		ownLayout := template.Must(layout.Clone())
		return template.Must(ownLayout.ParseFS(files, "templates/"+templateName+".html"))
	}
	return page[V]{template: sync.OnceValue(parse), section: section}
}

// frame is what a template is given: a page's view, and what the layout shows around it.
type frame[V any] struct {
	User       account.User
	CanSignOut bool
	Section    string
	// Paused means that there is no quorum, so that changes are refused.
	Paused bool
	Notice notice
	// SearchName is what a browser calls this site among its search engines.
	SearchName string
	// Back is this page, for the forms of the layout.
	Back string
	// Composer is the short form for a new link. It is nil where the page has the whole form, or the visitor can make none.
	Composer *composer
	// Made is the link that has just been made, if any.
	Made *linkView
	// Undo is the id of the change in bulk that the notice offers to take back, if any.
	Undo    string
	Content V
}

// settingsTab is a page under Settings.
type settingsTab struct {
	Section     string
	Label       string
	isForAdmins bool
}

var settingsTabs = []settingsTab{
	{Section: "account", Label: "Account"},
	{Section: "keys", Label: "Keys"},
	{Section: "teams", Label: "Teams"},
	{Section: "users", Label: "Users", isForAdmins: true},
	{Section: "audit", Label: "Audit", isForAdmins: true},
	{Section: "webhooks", Label: "Webhooks", isForAdmins: true},
	{Section: "cluster", Label: "Cluster", isForAdmins: true},
	{Section: "api", Label: "API"},
	{Section: "tools", Label: "Browser tools"},
}

// SettingsTabs gives those that the visitor may open, or nil if this page is not one of the settings.
func (f frame[V]) SettingsTabs() []settingsTab {
	isCurrent := func(tab settingsTab) bool { return tab.Section == f.Section }
	if f.User.Name == "" || !slices.ContainsFunc(settingsTabs, isCurrent) {
		return nil
	}
	isClosed := func(tab settingsTab) bool { return tab.isForAdmins && !f.User.IsAdmin() }
	return slices.DeleteFunc(slices.Clone(settingsTabs), isClosed)
}

func (p page[V]) show(req *request, status int, view V) error {
	shown := frame[V]{
		User:       req.by.User,
		CanSignOut: !req.isByProxy,
		Section:    p.section,
		Paused:     req.quorum.paused(req.ctx),
		SearchName: req.searchName(),
		Notice:     req.notice,
		Back:       req.thisPage(),
		Made:       justMade(req),
		Content:    view,
	}
	// A notice tells of an earlier success, and would contradict a refusal below it.
	query := req.r.URL.Query()
	if named, isNamed := notices[query.Get("done")]; isNamed && status < http.StatusBadRequest {
		shown.Notice = named
		shown.Undo = query.Get("undo")
	}
	if hasWholeForm := p.template().Lookup("whole-composer") != nil; req.by.Name != "" && !hasWholeForm {
		var err error
		shown.Composer, err = newComposer(req, newForm(nil), shown.Back)
		if err != nil {
			return err
		}
	}

	// The page is rendered before anything is sent, so that a failure can still be answered as one.
	var html bytes.Buffer
	if err := p.template().Execute(&html, shown); err != nil {
		return err
	}
	req.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	req.w.WriteHeader(status)
	_, _ = html.WriteTo(req.w) // A browser that has gone needs no answer.
	return nil
}

// countOf gives a text such as "1 link" or "2,000 links".
func countOf(count int64, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return humanize.Comma(count) + " " + noun
}

// excerptForList gives the start of a text that is too long for a list.
func excerptForList(text string) string {
	const maxBytes = 300
	return excerpt.Of(text, maxBytes)
}
