package dashboard

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// composer is what both forms for a new link need: the whole one above the list, and the short one on every other page.
type composer struct {
	FormID string
	// Back is the page that the visitor returns to, with the new link on it.
	Back string
	// Drawn has the characters of the random alias, so that the short URL can be shown before the link is made.
	Drawn   string
	Domains []domainChoice
	// Chosen is the one of Domains that the form starts on.
	Chosen domainChoice
}

// domainChoice is a domain that a link can be made on.
type domainChoice struct {
	Name string
	// Host is what its short URLs start with, without the scheme.
	Host        string
	AliasLength int
}

// newComposer gives nil if the visitor can't make a link on any domain.
func newComposer(req *request, f form, back string) (*composer, error) {
	if !req.by.May(account.CreateScope) {
		return nil, nil
	}
	known, err := req.UseCases.Domains.Known()
	if err != nil {
		return nil, err
	}

	c := &composer{FormID: nextFormID(req.input, f.status), Back: back, Drawn: cmp.Or(f.Values.Get("drawn"), managing.DrawAlias())}
	for _, d := range known {
		if d.IsOpenTo(req.by.User) {
			c.Domains = append(c.Domains, domainChoice{Name: d.Name(), Host: req.shortHost(d.Host), AliasLength: d.RandomAliasLength()})
		}
	}
	if len(c.Domains) == 0 {
		return nil, nil
	}

	wanted := cmp.Or(f.Values.Get("domain"), req.currentDomain().Name())
	position := slices.IndexFunc(c.Domains, func(choice domainChoice) bool { return choice.Name == wanted })
	c.Chosen = c.Domains[max(position, 0)]
	return c, nil
}

// shortHost gives what the short URLs of a domain start with, without the scheme.
func (req *request) shortHost(domainHost string) string {
	_, host, _ := strings.Cut(string(req.Front.Origin(req.r).On(domainHost)), "://")
	return host
}

// prefilledForm gives the form for a new link, with what the address suggests for it. A bookmarklet opens such an
// address, and so does the offer to make a missing link. Any site can do the same, so this makes no link yet.
func prefilledForm(req *request) (form, error) {
	in := req.input
	values := url.Values{
		"original_url": {in.text("url")},
		"title":        {in.text("title")},
		"custom_alias": {in.text("alias")},
		"team":         {in.text("team")},
	}
	// The next link is likely to go where the last one went.
	typedDomain := cmp.Or(in.text("domain"), in.text("on"))
	if typedDomain == "" {
		return newForm(values), nil
	}

	suggested, refusal := choiceOfDomain(req, typedDomain)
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
	query := req.r.URL.Query()
	if query.Get("made") == "" || req.by.Name == "" {
		return nil
	}
	made, err := req.UseCases.Reader.Get(req.by, usecase.Ref{Domain: query.Get("on"), Alias: query.Get("made")})
	if err != nil {
		return nil
	}
	return new(viewLink(req, made))
}

// createLink takes every button of the form. Those of its rows and its trial make no link, and nor does the one that asks
// for all options.
func createLink(req *request) error {
	if isRowButtonPressed(req.r.PostForm) {
		return renderLinks(req, rearrangedForm(req.input), nil)
	}
	if req.r.PostForm.Has("all_options") {
		return renderLinks(req, newForm(req.r.PostForm), nil)
	}

	fields, err := typedLinkFields(req.input)
	if err != nil {
		return refuseNewLink(req, err)
	}
	draft := managing.Draft{
		Fields: fields,
		Domain: req.input.text("domain"),
		Alias:  req.input.text("custom_alias"),
		Drawn:  req.input.text("drawn"),
	}
	if isTrialAsked(req.input) {
		return tryNewLink(req, draft)
	}

	made, err := req.UseCases.Creator.Create(req.ctx, req.by, idempotencyKeyOf(req.input), draft)
	if err != nil {
		return refuseNewLink(req, err)
	}
	req.goBack("made", made.Alias, "on", domainAfterCreate(req, made))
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
	return renderLinks(req, newForm(req.r.PostForm), outcome)
}

func refuseNewLink(req *request, refusal error) error {
	refused, err := refusedLinkForm(req, refusal)
	if err != nil {
		return err
	}
	return renderLinks(req, refused, nil)
}

// previewQRCode draws the short URL that a link would have.
func previewQRCode(req *request) error {
	alias := link.StoredAlias(req.input.text("alias"))
	if err := link.CheckAlias(alias); err != nil {
		return err
	}
	onDomain := req.UseCases.Domains.Serving(req.input.text("domain"))
	return serveQRCode(req, onDomain.Host, alias)
}
