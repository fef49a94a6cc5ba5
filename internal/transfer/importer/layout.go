package importer

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/transfer/exporter"
)

// otherSource is the source of a file that is neither a dataset nor Skiff's own export. Such a file comes from another
// service or from a person, so its cells are tidied. Those of the other two are taken as they were written.
const otherSource client.ImportSource = ""

// A dataset has these three columns. Its header, if it has one, has these names.
var (
	datasetColumns = []column{aliasColumn, expiresColumn, urlColumn}
	datasetHeader  = []string{"alias", "expires", "url"}
)

// laterExportColumns are those that the first version of Skiff's export lacks.
var laterExportColumns = []column{
	domainColumn, startsColumn, fallbackColumn, forwardPathColumn, overrideQueryColumn, rulesColumn, splitColumn,
	domainSettingsColumn, teamColumn, renamedToColumn,
}

// layout says where a row's values are.
type layout struct {
	// meanings has one entry for each column. That is unknownColumn for one that is left out.
	meanings []column
	// header has the columns' normalised names. It is nil if the file has no header.
	header []string
	// names has the names by which the user can give the columns their meanings. It is nil if the file has no header.
	names []string
	// leftOut has the headers, as they were written, of the columns to which nobody gave a meaning.
	leftOut []string
	// unread has the columns that may be left out only if their cells look harmless.
	unread []unreadColumn
	// aliasIsGuessed is set if the column of aliases has a header that could as well mean something else.
	aliasIsGuessed bool
	// aliasIsGiven is set if the user has named the column of aliases.
	aliasIsGiven bool
	source       client.ImportSource
	// service is the one whose headers the file has, if any.
	service Service
	isJSON  bool
}

func (l *layout) has(meaning column) bool { return slices.Contains(l.meanings, meaning) }
func (l *layout) isDataset() bool         { return l.source == client.FromDataset }
func (l *layout) isExport() bool          { return l.source == client.FromExport }

// isBareDataset reports whether the columns' meanings come from neither a header nor the user.
func (l *layout) isBareDataset() bool {
	return l.isDataset() && l.header == nil
}

// nameOf returns the name by which the user can give column i a meaning.
func (l *layout) nameOf(i int) string {
	if i < len(l.names) {
		return l.names[i]
	}
	return strconv.Itoa(i + 1)
}

// unreadColumns returns the columns to look at in a row of that width. A user who numbers the columns has seen them,
// and is asked about the others only if the links would otherwise get aliases that nobody knows.
func (l *layout) unreadColumns(width int) []unreadColumn {
	if l.header != nil {
		return l.unread
	}
	var unread []unreadColumn
	for i := range width {
		if i >= len(l.meanings) || l.meanings[i] == unknownColumn {
			unread = append(unread, unreadColumn{index: i, couldBeAlias: true})
		}
	}
	return unread
}

// mayHoldAnyText reports whether a cell such as #N/A is a value in that column, because somebody once stored it.
func (l *layout) mayHoldAnyText(meaning column) bool {
	return l.isExport() || (l.isDataset() && meaning == urlColumn)
}

// hasAliasIn reports whether any of a row's cells gives it an alias.
func (l *layout) hasAliasIn(cells []string) bool {
	for i := range min(len(cells), len(l.meanings)) {
		meaning := l.meanings[i]
		if givesAlias(meaning) && cleanCell(cells[i], meaning, l) != "" {
			return true
		}
	}
	return false
}

// checkExportVersion stops the import of an export whose format is newer than this build knows. It comes before any
// other check of a row, because what looks like a mistake may be right in that format.
func (l *layout) checkExportVersion(cells []string) error {
	if l.exportVersionIn(cells) > exporter.LatestVersion {
		return fatalError{errors.New("a newer version of Skiff wrote this export: upgrade Skiff")}
	}
	return nil
}

// exportVersionIn returns the version of the export's format that a row states, or 0 if it states none.
func (l *layout) exportVersionIn(cells []string) int64 {
	if !l.isExport() {
		return 0
	}
	i := slices.Index(l.meanings, exportColumn)
	if i >= len(cells) {
		return 0
	}
	version, _ := parseCount(strings.TrimSpace(cells[i])) // A cell that is no number counts as 0.
	return version
}

// isWholeExportRow reports whether a row that ends early has lost only cells that were empty. An export's first version
// has nothing in the columns after skiff_export, and some spreadsheets leave out the separators at the end of a row.
func (l *layout) isWholeExportRow(cells []string) bool {
	if l.exportVersionIn(cells) != exporter.FirstVersion {
		return false
	}
	for _, meaning := range l.meanings[len(cells):] {
		if !slices.Contains(laterExportColumns, meaning) {
			return false
		}
	}
	return true
}

// isRequired reports whether a row must reach as far as that column. A row that ends before it may have been cut off,
// and have lost its target or what makes it private. An export or a dataset is always written with every column.
func (l *layout) isRequired(meaning column) bool {
	switch meaning {
	case urlColumn, visibilityColumn, privateColumn, publicColumn:
		return true
	default:
		return l.source != otherSource
	}
}

// allowsLineBreaks reports whether a quoted cell may span lines. Only a header can promise a column, such as a title or
// a note, that may hold a line break. In any other file an open quote is a mistake.
func (l *layout) allowsLineBreaks() bool {
	return len(l.header) > 1 && !l.hasDatasetNames()
}

// hasDatasetNames reports whether the header has just the three names of a dataset, in any order.
func (l *layout) hasDatasetNames() bool {
	sortedNames := slices.Sorted(slices.Values(l.header))
	return slices.Equal(sortedNames, datasetHeader)
}

// recogniseReorderedDataset looks at the first row under a header such as "url,alias,expires". The file may be a
// dataset with its columns in another order, or a spreadsheet. In a dataset, the alias is the hash of the URL.
func (l *layout) recogniseReorderedDataset(firstRow []string) {
	if !l.hasDatasetNames() || len(firstRow) < len(l.header) {
		return
	}
	alias := firstRow[slices.Index(l.header, "alias")]
	url := firstRow[slices.Index(l.header, "url")]
	if link.StoredAlias(alias) == link.HashAlias(url, 0) {
		l.source = client.FromDataset
	}
}

// isRepeatedHeader reports whether the fields are the header once more, as in files that were put end to end.
func (l *layout) isRepeatedHeader(fields []string) bool {
	if l.header == nil || len(fields) < len(l.header) || len(fields[0]) >= maxHeaderBytes {
		return false
	}
	for i, name := range l.header {
		if normaliseHeader(fields[i]) != name {
			return false
		}
	}
	return true
}
