package dashboard

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
)

const linksPath = "/-/links"

// listFilter is which links a list shows, and in which order.
type listFilter struct {
	client.LinkFilter
	// period is nil unless the filter is that of the analytics. It then has that page's other parameters.
	period url.Values
}

// Path is that of the page that the filter belongs to.
func (f listFilter) Path() string {
	if f.period != nil {
		return analyticsPath
	}
	return linksPath
}

// Query gives the parameters of that page.
func (f listFilter) Query() url.Values {
	query := f.LinkFilter.Query()
	maps.Copy(query, f.period)
	return query
}

// listQuery gives the parameters of the list that is asked for, or that a posted form came from.
func (req *request) listQuery() url.Values {
	if req.r.Method != http.MethodPost {
		return req.r.URL.Query()
	}
	back := req.cameFrom()
	if back.Path != linksPath && back.Path != "/-/" {
		return url.Values{}
	}
	return back.Query()
}

func filterIn(query url.Values) listFilter {
	text := func(name string) string { return strings.TrimSpace(query.Get(name)) }
	filter := client.LinkFilter{
		Text:   text("q"),
		Tags:   link.Retagged(nil, nil, lists.Convert(query["tag"], strings.TrimSpace)),
		Domain: text("domain"),
		Owner:  text("owner"),
		Team:   text("team"),
		State:  client.State(text("state")),
		Sort:   client.Sort(text("sort")),
	}
	filter.Tags = slices.DeleteFunc(filter.Tags, func(tag string) bool { return tag == "" })
	if filter.State == client.Deleted {
		filter.Sort = "" // The bin has only one order.
	}
	return listFilter{LinkFilter: filter}
}

func (f listFilter) selection() usecase.Selection {
	return usecase.SelectionOf(f.LinkFilter)
}

// IsBin reports whether the list has the deleted links.
func (f listFilter) IsBin() bool {
	return f.State == client.Deleted
}

// Narrows reports whether the filter leaves any link out.
func (f listFilter) Narrows() bool {
	return len(f.Without("sort")) > 0
}

// Without gives the filter's parameters but for one.
func (f listFilter) Without(name string) url.Values {
	query := f.Query()
	query.Del(name)
	return query
}

// At gives the address of a page that takes the filter's parameters.
func (f listFilter) At(path string) string {
	return addressWith(path, f.Query())
}

// With gives the address of the list with another value of a parameter, or without it. A tag is added to the others.
func (f listFilter) With(name, value string) string {
	query := f.Query()
	switch {
	case value == "":
		query.Del(name)
	case name == "tag":
		query[name] = link.Retagged(f.Tags, nil, []string{value})
	default:
		query.Set(name, value)
	}
	return addressWith(f.Path(), query)
}

func (f listFilter) withoutTag(tag string) string {
	f.Tags = link.Retagged(f.Tags, []string{tag}, nil)
	return f.At(f.Path())
}

// chip is one condition of a list's filter, set or not.
type chip struct {
	// Name is its parameter.
	Name  string
	Label string
	// Chosen is empty unless it is set, and Off is then the address of the list without it.
	Chosen string
	Off    string
	// Options are listed at once. A chip with many has More instead, which is the address of a page of them.
	Options []option
	More    string
	// Path is where a value that is typed leads, and Others are the parameters that stay then.
	Path   string
	Others url.Values
}

// option is a value that a chip can have.
type option struct {
	Label   string
	Address string
	// Note is shown beside the label.
	Note     string
	IsChosen bool
}

var (
	stateChoices = []choice{
		{Value: "live", Label: "Live"},
		{Value: "scheduled", Label: "Scheduled"},
		{Value: "expired", Label: "Expired"},
		{Value: "deleted", Label: "Deleted"},
	}
	sortChoices = []choice{{Value: "", Label: "Newest first"}, {Value: "visits", Label: "Most visited first"}}
)

// chipsFor leaves out those that would have nothing to choose.
func chipsFor(req *request, f listFilter) ([]chip, error) {
	domains, err := domainsForFilter(req)
	if err != nil {
		return nil, err
	}
	teams, err := teamChoices(req)
	if err != nil {
		return nil, err
	}

	var chips []chip
	if len(domains) > 0 || f.Domain != "" {
		chips = append(chips, f.chipOf("domain", "Domain", domains))
	}
	for _, tag := range f.Tags {
		chips = append(chips, chip{Name: "tag", Label: "Tag", Chosen: tag, Off: f.withoutTag(tag)})
	}
	chips = append(chips, chip{Name: "tag", Label: "Tag", More: f.suggestionsOf("tag"), Path: f.Path(), Others: f.Query()})
	if req.by.SeesAll() || len(teams) > 0 || f.Owner != "" {
		owner := f.chipOf("owner", "Owner", nil)
		owner.More = f.suggestionsOf("owner")
		chips = append(chips, owner)
	}
	if len(teams) > 0 || f.Team != "" {
		chips = append(chips, f.chipOf("team", "Team", teams))
	}
	if f.period != nil {
		return chips, nil
	}
	return append(chips, f.chipOf("state", "State", stateChoices)), nil
}

func (f listFilter) chipOf(name, label string, choices []choice) chip {
	value := f.Query().Get(name)
	made := chip{Name: name, Label: label, Chosen: value, Off: f.With(name, ""), Path: f.Path(), Others: f.Without(name)}
	for _, next := range choices {
		isChosen := next.Value == value
		if isChosen {
			made.Chosen = next.Label
		}
		made.Options = append(made.Options, option{Label: next.Label, Address: f.With(name, next.Value), IsChosen: isChosen})
	}
	return made
}

// SortChip is the choice of the list's order.
func (f listFilter) SortChip() chip {
	return f.chipOf("sort", "Order", sortChoices)
}

func (f listFilter) suggestionsOf(name string) string {
	query := f.Query()
	query.Set("of", name)
	if f.period != nil {
		query.Set("for", "analytics")
	}
	return addressWith("/-/links/suggestions", query)
}

var suggestionsPage = newPage[chip]("suggestions", "links")

// showSuggestions lists the tags or the owners. That takes too long for every list, so a chip fetches them when it is opened.
func showSuggestions(req *request) error {
	f := filterIn(req.listQuery())
	if req.input.text("for") == "analytics" {
		f = analyticsFilterIn(req.listQuery())
	}
	if req.input.text("of") == "owner" {
		names, err := req.UseCases.Users.Names(req.by)
		if err != nil {
			return err
		}
		return suggestionsPage.show(req, http.StatusOK, f.chipOf("owner", "Owner", lists.Convert(names, choiceOfName)))
	}

	tags, err := req.UseCases.Reader.Tags(req.ctx, req.by)
	if err != nil {
		return err
	}
	slices.SortStableFunc(tags, func(a, b managing.TagCount) int { return cmp.Compare(b.Links, a.Links) })
	suggestions := chip{Name: "tag", Label: "Tag"}
	for _, tag := range tags[:min(len(tags), usecase.MaxPageSize)] {
		note := humanize.Comma(tag.Links)
		suggestions.Options = append(suggestions.Options, option{Label: tag.Name, Address: f.With("tag", tag.Name), Note: note})
	}
	return suggestionsPage.show(req, http.StatusOK, suggestions)
}

func choiceOfName(name string) choice {
	return choice{Value: name, Label: name}
}
