package dashboard

import (
	"encoding/xml"
	"html/template"
	"net/http"
	"net/url"
)

// maxSearchNameLength is the limit that OpenSearch sets for the name of a search engine.
const maxSearchNameLength = 16

var toolsPage = newPage[toolsView]("tools", "tools")

// toolsView is the ways to use Skiff from a browser's own bars.
type toolsView struct {
	Bookmarklet    template.URL
	Origin         string
	SearchTemplate string
}

func showTools(req *request) error {
	origin := req.currentOrigin()
	return toolsPage.show(req, http.StatusOK, toolsView{
		Bookmarklet:    bookmarkletFor(origin),
		Origin:         origin,
		SearchTemplate: origin + "/%s",
	})
}

// currentOrigin is the scheme and the host that the dashboard is being used on. Unlike the origin of short links, it
// never names another host, where the visitor might not be signed in.
func (req *request) currentOrigin() string {
	if current := req.currentDomain(); !current.IsDefault() {
		return string(req.Front.Origin(req.r).On(current.Host))
	}
	if req.Front.IsSecure(req.r) {
		return "https://" + req.by.Host
	}
	return "http://" + req.by.Host
}

// bookmarkletFor gives a bookmark that opens the form for a new link, filled in for the page that the browser shows.
func bookmarkletFor(origin string) template.URL {
	script := "void window.open('" + template.JSEscapeString(origin) + "/-/" +
		"?url=' + encodeURIComponent(location.href) + " +
		"'&title=' + encodeURIComponent(document.title), '_blank', 'noopener')"
	return template.URL("javascript:" + url.PathEscape(script)) //nolint:gosec // Its only input is escaped above.
}

// searchDescription is an OpenSearch description, by which a browser adds a site to its search engines.
type searchDescription struct {
	XMLName       xml.Name `xml:"http://a9.com/-/spec/opensearch/1.1/ OpenSearchDescription"`
	ShortName     string
	Description   string
	InputEncoding string
	Image         string
	URL           searchURL `xml:"Url"`
}

type searchURL struct {
	Type     string `xml:"type,attr"`
	Method   string `xml:"method,attr"`
	Template string `xml:"template,attr"`
}

// searchName is what a browser calls the search engine. Each domain has its own, so that a browser can have several.
func (req *request) searchName() string {
	current := req.currentDomain()
	if current.IsDefault() {
		return "Skiff"
	}
	return current.Host[:min(len(current.Host), maxSearchNameLength)] // A stored host is ASCII.
}

func serveSearchDescription(req *request) error {
	origin := req.currentOrigin()
	document, err := xml.Marshal(searchDescription{
		ShortName:     req.searchName(),
		Description:   "Open a short link by its alias",
		InputEncoding: "UTF-8",
		Image:         origin + "/favicon.ico",
		URL:           searchURL{Type: "text/html", Method: "get", Template: origin + "/{searchTerms}"},
	})
	if err != nil {
		return err
	}
	req.w.Header().Set("Content-Type", "application/opensearchdescription+xml; charset=utf-8")
	_, _ = req.w.Write(append([]byte(xml.Header), document...)) // A browser that has gone needs no answer.
	return nil
}
