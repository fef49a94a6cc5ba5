package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
)

// maxTitleLines is how many lines of text may stand above a header.
const maxTitleLines = 20

// findLayout takes the lines until one shows what kind of file this is.
func (p *parser) findLayout(l line) error {
	p.unsure = append(p.unsure, l)
	text := strings.TrimSpace(l.text)
	if strings.HasPrefix(text, `{`) && strings.HasSuffix(text, "}") && strings.Contains(text, `"`) {
		p.objects = &objectReader{}
		return p.settle(layout{}, wholeLine)
	}

	fields, separator := splitBest(l.text)
	if numbered, isNumbered := p.mapping.byNumbers(); isNumbered {
		return p.findNumbered(numbered, fields, separator)
	}
	for _, separator := range string(separator) + separators {
		fields, err := splitFields(nil, l.text, separator)
		if named, isHeader, unclear := layoutOf(fields, p.mapping); err == nil && isHeader {
			if err := cmp.Or(l.err, unclear, p.mapping.check(named)); err != nil {
				return fmt.Errorf("line %d: %w", l.number, err)
			}
			if p.unsure = nil; len(fields) == 1 {
				separator = wholeLine
			}
			return p.settle(named, separator)
		}
	}
	if len(p.mapping) == 0 && l.err == nil {
		if found, err := p.findHeaderless(l); found {
			return err
		}
	}
	if len(p.unsure) > maxTitleLines {
		return p.explainNoLayout()
	}
	return nil
}

// splitBest takes the separator that gives the most fields.
func splitBest(text string) (fields []string, separator rune) {
	for _, candidate := range separators {
		if more, err := splitFields(nil, text, candidate); err == nil && len(more) > len(fields) {
			fields, separator = more, candidate
		}
	}
	return fields, separator
}

// findNumbered takes all above the first row with a target for a title or a header.
func (p *parser) findNumbered(numbered layout, fields []string, separator rune) error {
	if at := slices.Index(numbered.meanings, urlColumn); at < len(fields) && strings.Contains(fields[at], ":") {
		if p.unsure = p.unsure[len(p.unsure)-1:]; len(numbered.meanings) == 1 {
			separator = wholeLine
		}
		return p.settle(numbered, separator)
	}
	if len(p.unsure) > maxTitleLines {
		return p.explainNoLayout()
	}
	return nil
}

func (p *parser) findHeaderless(l line) (found bool, _ error) {
	if startsLikeURL(strings.TrimLeft(l.text, "\" \t")) {
		p.list = &listShape{}
		return true, p.settle(layout{meanings: []column{urlColumn}}, wholeLine)
	}
	for _, separator := range separators {
		fields, err := splitFields(nil, l.text, separator)
		if err != nil || len(fields) < len(datasetColumns) || fields[0] == "" || fields[2] == "" || !p.cells.times.canRead(fields[1]) {
			continue
		}
		// Under a header of unknown words, the time might as well be the creation.
		if before := len(p.unsure) - 2; before >= 0 && startsLikeURL(fields[2]) {
			if above, _ := splitFields(nil, p.unsure[before].text, separator); len(above) == len(fields) &&
				!slices.Contains(above, "") && !strings.ContainsAny(p.unsure[before].text, "0123456789/") {
				return true, p.explainNoLayout()
			}
		}
		return true, p.settle(layout{meanings: datasetColumns, source: client.FromDataset}, separator)
	}
	return false, nil
}

func (p *parser) settle(found layout, separator rune) (err error) {
	waiting := p.unsure
	p.layout, p.separator, p.unsure = found, separator, nil
	for _, l := range waiting {
		if err == nil {
			err = p.take(l)
		}
	}
	return err
}

// recogniseReorderedDataset tells it from a spreadsheet with the same three headers, by the first row's hash alias.
func (p *parser) recogniseReorderedDataset() {
	if l := &p.layout; !p.cells.hasRead && l.hasDatasetHeader() && len(p.fields) >= len(l.header) {
		alias, url := p.fields[slices.Index(l.header, "alias")], p.fields[slices.Index(l.header, "url")]
		if link.StoredAlias(alias) == link.HashAlias(url, 0) {
			l.source = client.FromDataset
		}
	}
}

func (p *parser) explainNoLayout() error {
	widest, width := p.unsure[0], 0
	for _, l := range p.unsure {
		if l.err != nil {
			return fmt.Errorf("line %d: %w", l.number, l.err)
		}
		if fields, _ := splitBest(l.text); len(fields) > width {
			widest, width = l, len(fields)
		}
	}
	if start := strings.TrimSpace(p.unsure[0].text); strings.HasPrefix(start, "[") || strings.HasPrefix(start, "{") {
		return errors.New("JSON needs one link on each line; `jq -c '.[]'` makes that of a list")
	}
	return fmt.Errorf("no column is known to hold the targets, in line %d: %.120q. Name it by its header or its number, as with "+
		"--column url=Address, or --column alias=1 --column url=2", widest.number, widest.text)
}

// listShape watches a bare list for signs that it has more columns after all.
type listShape struct {
	rows int64
	// everywhere has the separators that every row so far has had.
	everywhere string
}

func (s *listShape) note(l line, url string) error {
	if s.rows++; s.rows == 1 {
		s.everywhere = separators
	}
	s.everywhere = strings.Map(func(separator rune) rune {
		if !strings.ContainsRune(url, separator) || strings.HasPrefix(strings.TrimSpace(l.text), `"`) {
			return -1
		}
		return separator
	}, s.everywhere)
	if strings.Contains(url, " ") {
		return errors.New("the line has a space; if that belongs to the URL, pass --column url=1")
	}
	return nil
}

func (s *listShape) check() error {
	if s.rows < 2 || s.everywhere == "" {
		return nil
	}
	return fmt.Errorf("every line has %q, which may belong to its URL or start another column: pass --column url=1 for the first, "+
		"or number all the columns, as with --column url=1 --column alias=2", s.everywhere[0])
}
