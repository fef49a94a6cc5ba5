// Package exporter writes links as CSV or JSON lines, in the layout that package importer reads back unchanged.
package exporter

import (
	"bufio"
	"encoding/json"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/transfer/sheet"
	"github.com/skiff/skiff/internal/web/front"
)

// Every row has a version of the export's format, under the name skiff_export, so that the importer recognises any part
// of an export.
//
// A row has the lowest version that can express its link. An importer stores nothing of a file that has a version which
// it does not know. So an older Skiff takes an export for as long as it would lose nothing of it.
const (
	// FirstVersion has no domains, routing, teams or renamed links.
	FirstVersion = 1
	// RoutingVersion adds the columns from domain on.
	RoutingVersion = 2
	// LatestVersion is the highest that this build reads.
	LatestVersion = RoutingVersion
)

const (
	bufferBytes = 64 << 10
	// listSeparator stands between the items of a list in one cell of CSV.
	listSeparator = "|"
)

// csvHeader names the columns, in the order of row.cells.
var csvHeader = []string{
	"alias",
	"original_url",
	"title",
	"tags",
	"creation_date",
	"expire_date",
	"visits",
	"owner",
	"visibility",
	"allowed_users",
	"password_hash",
	"max_visits",
	"visits_used",
	"redirect_status",
	"forward_query",
	"strategy",
	"user_name",
	"short_url",
	"skiff_export",
	// Later columns come last, so that a program which counts the columns finds the others where they were.
	"domain",
	"start_date",
	"fallback_url",
	"forward_path",
	"override_query",
	"rules",
	"split",
	"domain_settings",
	"team",
	"renamed_to",
}

// row is one link of an export.
type row struct {
	client.ImportLink
	ShortURL string `json:"short_url"`
	Version  int    `json:"skiff_export"`
}

// cells returns the row for CSV, in the order of csvHeader.
func (r row) cells() []string {
	return []string{
		r.Alias,
		r.OriginalURL,
		r.Title,
		strings.Join(r.Tags, listSeparator),
		timeOrEmpty(r.CreationDate),
		timeOrEmpty(r.ExpireDate),
		strconv.FormatInt(r.Visits, 10),
		r.Owner,
		string(r.Visibility),
		strings.Join(r.AllowedUsers, listSeparator),
		r.PasswordHash,
		numberOrEmpty(r.MaxVisits),
		numberOrEmpty(r.VisitsUsed),
		numberOrEmpty(int64(r.RedirectStatus)),
		strconv.FormatBool(r.ForwardQuery),
		string(r.Strategy),
		r.UserName,
		r.ShortURL,
		strconv.Itoa(r.Version),
		r.Domain,
		timeOrEmpty(r.StartDate),
		r.FallbackURL,
		trueOrEmpty(r.ForwardPath),
		trueOrEmpty(r.OverrideQuery),
		jsonOrEmpty(r.Rules),
		jsonOrEmpty(r.Split),
		settingsOrEmpty(r.DomainSettings),
		r.Team,
		strings.Join(r.RenamedTo, listSeparator),
	}
}

// VersionFor returns the lowest version of the format that can express a link.
func VersionFor(l client.ImportLink) int {
	hasSchedule := !l.StartDate.IsZero() || l.FallbackURL != ""
	choosesTarget := len(l.Rules) > 0 || len(l.Split) > 0
	isShared := l.Team != "" || l.Visibility == client.Members
	if isShared || len(l.RenamedTo) > 0 || l.Domain != "" || hasSchedule || choosesTarget || l.ForwardPath || l.OverrideQuery {
		return RoutingVersion
	}
	return FirstVersion
}

// trueOrEmpty writes nothing for false, because an importer that does not know a column asks about any value in it.
func trueOrEmpty(flag bool) string {
	if !flag {
		return ""
	}
	return "true"
}

// jsonOrEmpty writes a list as the API does.
func jsonOrEmpty[T client.Rule | client.Share](list []T) string {
	if len(list) == 0 {
		return ""
	}
	return jsonCell(list)
}

func settingsOrEmpty(settings *client.DomainChange) string {
	if settings == nil {
		return ""
	}
	return jsonCell(settings)
}

func jsonCell[T any](value T) string {
	var cell strings.Builder
	encoder := json.NewEncoder(&cell)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It can't fail, as there is only text and numbers.
	return strings.TrimSuffix(cell.String(), "\n")
}

func timeOrEmpty(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}

func numberOrEmpty(number int64) string {
	if number == 0 {
		return ""
	}
	return strconv.FormatInt(number, 10)
}

// Links yields the links of an export, or an error that ends it.
type Links = iter.Seq2[client.ImportLink, error]

// Write streams the links. The origin is that of the default domain.
func Write(to io.Writer, format client.ExportFormat, origin front.Origin, links Links) error {
	w := bufio.NewWriterSize(to, bufferBytes)
	var writeRow func(row) error
	if format == client.JSONLines {
		writeRow = startJSONLines(w)
	} else {
		writeRow = startCSV(w)
	}

	for l, err := range links {
		if err != nil {
			return err
		}
		next := row{ImportLink: l, ShortURL: origin.On(l.Domain).ShortURL(shownAlias(l)), Version: VersionFor(l)}
		if err := writeRow(next); err != nil {
			return err
		}
	}
	return w.Flush()
}

func shownAlias(l client.ImportLink) string {
	if len(l.RenamedTo) == 0 {
		return l.Alias
	}
	return l.RenamedTo[len(l.RenamedTo)-1]
}

// startJSONLines returns a function that writes a row as one JSON object.
func startJSONLines(w *bufio.Writer) func(row) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return func(r row) error { return encoder.Encode(r) }
}

// startCSV writes the header, and returns a function that writes a row under it.
func startCSV(w *bufio.Writer) func(row) error {
	_, _ = w.Write(sheet.AppendRow(nil, csvHeader...)) // The writer keeps an error for the next write or the flush.
	return func(r row) error {
		line := sheet.AppendRow(w.AvailableBuffer(), r.cells()...)
		_, err := w.Write(line)
		return err
	}
}
