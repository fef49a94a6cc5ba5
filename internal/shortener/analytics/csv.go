package analytics

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/transfer/sheet"
)

// CSVType is the content type of what CSV gives.
const CSVType = "text/csv; charset=utf-8"

// CSV writes the table that a query is by. Its names stay text in a spreadsheet. Without a table, it has the total.
func (r Result) CSV(query client.AnalyticsQuery) []byte {
	rows := r.Tables[query.By]
	if query.By == "" {
		rows = []Row{{Name: "total", Visits: r.Visits, Previous: r.Previous}}
	}
	hasPrevious := query.Compare && (query.By == "" || IsOfTime(query.By))

	header := []string{"name", "visits"}
	if hasPrevious {
		header = append(header, "previous_visits")
	}
	file := sheet.AppendRow(nil, header...)
	for _, row := range rows {
		cells := []string{row.Name, strconv.FormatInt(row.Visits, 10)}
		if hasPrevious {
			cells = append(cells, strconv.FormatInt(row.Previous, 10))
		}
		file = sheet.AppendRow(file, cells...)
	}
	return file
}

// Disposition gives the header with which the CSV is downloaded, under a name that says what it has.
func (r Result) Disposition(query client.AnalyticsQuery) string {
	name := fmt.Sprintf("skiff-%s-%s-to-%s.csv", cmp.Or(query.By, "total"), r.Range.FirstDate(), r.Range.LastDate())
	return `attachment; filename="` + name + `"`
}
