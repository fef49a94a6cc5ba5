package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/transfer/workbook"
)

// errDomainRoot marks a row that is no link, and no mistake either.
var errDomainRoot = errors.New("the row stands for a domain's root")

// row is a link of the file. Its times stay outside the link until the whole file has shown the order of day and month.
type row struct {
	client.ImportLink
	line int64
	// These are link.Never if the row has no such time.
	created timeReadings
	starts  timeReadings
	expires timeReadings
	// isLoose is set if the link's domain takes several spellings for one alias.
	isLoose bool

	// The rest is needed only until the link has been placed on its domain (placer.go).
	service Service
	assumed assumptions
	// isExported is set for a row of Skiff's own export.
	isExported bool
	// wasOnDefault is set if the link's host is that of the other service's default domain.
	wasOnDefault bool
}

// draft is a row that is being read. It also holds the cells that can be used only once the others are known.
type draft struct {
	row
	shortURL       string
	extraShortURLs string
	password       string
	targeting      targeting
	utm            link.UTMChange
	// printedAlias is that of the short URL, if it is to be kept beside another.
	printedAlias string
	// adjustments are told to the user if the row turns out valid.
	adjustments []adjustment
}

// adjust notes a way in which the row is not taken word for word.
func (d *draft) adjust(kind adjustment) {
	if !slices.Contains(d.adjustments, kind) {
		d.adjustments = append(d.adjustments, kind)
	}
}

// cellReader makes links of a row's cells.
type cellReader struct {
	// ctx ends the hashing of a password.
	ctx    context.Context
	hash   func(context.Context, string) (link.PasswordHash, error)
	advice advisor
	times  timeReader
	// calendar reads the times that a spreadsheet has written as numbers.
	calendar calendar
	// expiryIsCreation reads the column of expiries as the times when the links were made.
	expiryIsCreation bool
	// expiryIsReplaced is set if the user gives all links one lifetime. The file's expiries are then only checked.
	expiryIsReplaced bool
	// givenService is empty unless the user has said which service the file is from.
	givenService Service
	// now is when the import began.
	now link.Time

	notices    notices
	hasReadRow bool
	// rows has the links of the current row. One slice serves all rows.
	rows []row
}

// read returns the row's link, or one link for each of its short URLs. They are valid until the next call. With an
// error it returns at least one, with as much as could be read, so that the report of rejects can name the row. For a
// row that is skipped it returns none.
func (c *cellReader) read(source line, l *layout, cells []string) ([]row, error) {
	lineNumber := source.number
	c.hasReadRow = true
	noTime := unambiguous(link.Never)
	d := draft{row: row{line: lineNumber, created: noTime, starts: noTime, expires: noTime, isExported: l.isExport()}}
	d.assumeHabitsOf(c.serviceOf(l))

	err := c.fill(&d, source, l, cells)
	if errors.Is(err, errDomainRoot) {
		c.notices.addOfRow(lineNumber, rootSkipped)
		return nil, nil
	}
	c.rows = append(c.rows[:0], d.row)
	if err != nil {
		return c.rows, err
	}
	if d.printedAlias != "" {
		c.addAlias(hostInURL(d.shortURL), d.printedAlias)
	}
	if err := c.addExtraAliases(d.extraShortURLs); err != nil {
		return c.rows, err
	}
	for _, kind := range d.adjustments {
		c.notices.addOfRow(lineNumber, kind)
	}
	return c.rows, nil
}

// serviceOf returns the service whose habits the rows of a layout have.
func (c *cellReader) serviceOf(l *layout) Service {
	if l.source != otherSource {
		return OtherService
	}
	return cmp.Or(c.givenService, l.service, OtherService)
}

// fill makes a complete and valid link of the draft.
func (c *cellReader) fill(d *draft, source line, l *layout, cells []string) error {
	if err := c.setCells(d, source, l, cells); err != nil {
		return err
	}
	if err := c.checkGuessedAlias(d, l); err != nil {
		return err
	}
	d.settleHost(l)
	if err := d.settleAlias(l); err != nil {
		return err
	}
	if l.source == otherSource {
		d.keepPrintedAlias(l)
		d.tidy()
	}
	if err := link.CheckURL(d.OriginalURL); err != nil {
		return err
	}
	if err := c.translateGolinkTarget(d, l); err != nil {
		return err
	}
	if err := c.settleRouting(d, l); err != nil {
		return err
	}
	if err := d.writeUTM(); err != nil {
		return err
	}
	// Another service's count of visits is also how much of the limit has been used.
	if d.MaxVisits > 0 && l.source == otherSource && !l.has(visitsUsedColumn) {
		d.VisitsUsed = d.Visits
	}
	return c.hashPassword(d)
}

// setCells puts each cell into the draft, and returns the first error. It goes on after that error, because the report
// of rejects wants the row's alias and URL, and its dates still show the order of day and month.
func (c *cellReader) setCells(d *draft, source line, l *layout, cells []string) error {
	var firstErr error
	for i := range min(len(cells), len(l.meanings)) {
		err := c.setCell(d, l, l.meanings[i], cells[i], source.sheetCell(i))
		if errors.Is(err, errNotServed) {
			err = fmt.Errorf("%w; %s imports it all the same", err, c.advice.column(ignoredColumn, l.nameOf(i)))
		}
		if err != nil && mayMeanSomethingElse(l.meanings[i]) && !l.isExport() {
			err = fmt.Errorf("%w; if the column means something else, say so with %s",
				err, c.advice.column(ignoredColumn, l.nameOf(i)))
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

// mayMeanSomethingElse is true of the columns with everyday words for headers, such as Start and Rules.
func mayMeanSomethingElse(meaning column) bool {
	everyday := []column{domainColumn, startsColumn, fallbackColumn, iosColumn, androidColumn}
	return slices.Contains(everyday, meaning) || slices.Contains(nestedColumns, meaning)
}

func (c *cellReader) setCell(d *draft, l *layout, meaning column, field string, stored workbook.Cell) error {
	if meaning == unknownColumn || meaning == ignoredColumn {
		return nil
	}
	// CSV has an error only as its text.
	if stored.Fault == workbook.NoFault && isSpreadsheetError(field) && !l.mayHoldAnyText(meaning) {
		stored.Fault = workbook.ErrorValue
	}
	cell, err := d.valueOf(stored, meaning, field)
	if err != nil {
		return fmt.Errorf("%s: %w", meaning, err)
	}

	cell = cleanCell(cell, meaning, l)
	if cell == "" {
		if meaning == publicColumn {
			d.Visibility = client.Private // The cell is a box that is not ticked.
		}
		return nil
	}

	switch meaning {
	case aliasColumn:
		d.Alias = cell
	case shortURLColumn:
		d.shortURL = cell
	case extraShortURLsColumn:
		d.extraShortURLs = cell
	case urlColumn:
		d.OriginalURL = cell
	case titleColumn:
		d.Title = cell
	case tagsColumn:
		d.Tags = parseList(cell)
	case domainColumn:
		err = d.setHost(cell)
	case domainSettingsColumn:
		err = decodeCell(cell, &d.DomainSettings, `{"loose_aliases": true}`)
	case createdColumn, startsColumn, expiresColumn, testEndColumn:
		isExpiry := meaning == expiresColumn && !c.expiryIsCreation
		err = c.setTime(d, l, meaning, timeCell{line: d.line, text: cell, isExpiry: isExpiry})
	case visitsColumn:
		d.Visits, err = parseCount(cell)
	case redirectStatusColumn:
		var status int64
		status, err = parseCount(cell)
		d.RedirectStatus = int(status)
	case forwardQueryColumn:
		d.ForwardQuery, err = parseBool(cell)
	case ownerColumn:
		d.Owner = cell
	case teamColumn:
		d.Team = cell
	case renamedToColumn:
		d.RenamedTo = parseList(cell)
	case strategyColumn:
		d.Strategy = client.Strategy(strings.ToLower(cell))
	case userNameColumn:
		d.UserName = cell
	case utmSourceColumn, utmMediumColumn, utmCampaignColumn, utmTermColumn, utmContentColumn:
		err = d.setUTM(meaning, cell)
	case fallbackColumn, forwardPathColumn, overrideQueryColumn, rulesColumn, splitColumn,
		iosColumn, androidColumn, desktopColumn, geoColumn, hasRulesColumn:
		err = d.setRouting(meaning, cell)
	default:
		err = d.setProtection(meaning, cell, l)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", meaning, err)
	}
	return nil
}

func (c *cellReader) setTime(d *draft, l *layout, meaning column, cell timeCell) error {
	// A number is a time only in a column that is said to hold times. Without a header it might be a count of visits.
	if !l.isBareDataset() {
		if cell.text == "0" {
			return nil // Many services store that for no time.
		}
		cell.text = c.calendar.spellOut(cell.text)
	}
	// A link that never starts must not come in as one that is live from the first.
	if meaning == startsColumn && strings.EqualFold(cell.text, "never") {
		return notATime(cell.text)
	}
	if meansNoTime(cell.text) {
		return nil
	}
	// An expiry that will be replaced has to be a time, but may be an ambiguous one.
	if cell.isExpiry && c.expiryIsReplaced {
		if !c.times.canRead(cell.text) {
			return notATime(cell.text)
		}
		return nil
	}

	readings, err := c.times.read(cell)
	if err != nil {
		return err
	}
	switch {
	case cell.isExpiry:
		d.expires = readings
	case meaning == startsColumn:
		d.starts = readings
	case meaning == testEndColumn:
		// The end is needed at once, before the file has shown the order of day and month.
		if readings.dayFirst != readings.monthFirst {
			return notATime(cell.text)
		}
		d.targeting.testEnd = readings.dayFirst
	default:
		d.created = readings
	}
	return nil
}

// checkGuessedAlias stops the import if a column such as "Name", which was taken for the aliases, has several words.
func (c *cellReader) checkGuessedAlias(d *draft, l *layout) error {
	if !l.aliasIsGuessed || !strings.ContainsFunc(d.Alias, unicode.IsSpace) {
		return nil
	}
	name := l.nameOf(slices.Index(l.meanings, aliasColumn))
	return fatalError{fmt.Errorf("%.40q in the column %q may be an alias or a title: say which, with %s or %s",
		d.Alias, name, c.advice.column(aliasColumn, name), c.advice.column(titleColumn, name))}
}

// settleAlias takes the alias from its own cell, or else from the short URL. If the row has neither, the alias stays
// empty and the cluster chooses one.
func (d *draft) settleAlias(l *layout) error {
	var err error
	switch {
	case l.source != otherSource:
		// A dataset or an export always has an alias, and its slashes are part of it.
		d.Alias = link.StoredAlias(d.Alias)
		return link.CheckAlias(d.Alias)
	case startsLikeURL(d.Alias):
		d.Alias, err = aliasInShortURL(d.Alias)
	case d.Alias != "":
		d.Alias, err = parseAlias(unescapeAlias(d.Alias))
	case d.shortURL != "":
		d.Alias, err = aliasInShortURL(d.shortURL)
	}

	isBareDomain := errors.Is(err, errNoAliasInPath) && (d.OriginalURL == "" || d.service == Dub)
	if d.Alias == dubRootAlias || isBareDomain {
		return errDomainRoot
	}
	return err
}

// keepPrintedAlias makes a second link for a short URL that does not end in the row's alias. A user who names a column
// of aliases, to fill the gaps among the short URLs, has not asked to lose those that are in print.
func (d *draft) keepPrintedAlias(l *layout) {
	if !l.aliasIsGiven || d.shortURL == "" {
		return
	}
	printed, err := aliasInShortURL(d.shortURL)
	if err != nil {
		return // The short URL has no alias to lose.
	}
	if printed == d.Alias || strings.HasSuffix(printed, "/"+d.Alias) {
		return
	}
	d.printedAlias = printed
	d.adjust(bothAliasesKept)
}

// hashPassword gives the link the hash of the row's password, if it has one. An invalid password spoils only its row,
// but any other failure stops the import.
func (c *cellReader) hashPassword(d *draft) error {
	if d.password == "" {
		return nil
	}
	hash, err := c.hash(c.ctx, d.password)
	if errors.Is(err, link.ErrInvalid) {
		return err
	}
	if err != nil {
		return fatalError{err}
	}
	d.PasswordHash = string(hash)
	return nil
}
