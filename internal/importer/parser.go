package importer

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/textfile"
)

// maxTitleLines is how many lines of text may stand above a header.
const maxTitleLines = 20

// row is a valid row of the file.
type row struct {
	line       int64
	alias, url string
	time       reading // Never if the row has none
}

// parser reads the dataset format.
type parser struct {
	timeIsCreation bool
	times          timeReader
	accept         func(row) error
	reject         func(rejection) error

	layout layout // zero until a header or a row has shown it
	unsure []line // before that: a title if a header follows, and otherwise invalid rows
	fields []string
}

func (p *parser) parse(r io.Reader) error {
	err := eachLine(textfile.NewReader(r), func(l line) error {
		switch {
		case l.err == nil && isBlank(l.text), l.number == 1 && len(l.text) == len("sep=;") && strings.HasPrefix(l.text, "sep="):
			return nil
		case p.layout.columns == 0:
			return p.findLayout(l)
		}
		return p.parseRow(l)
	})
	if err == nil && p.layout.columns == 0 {
		return p.settle(headerless(','))
	}
	return err
}

// isBlank is also true of a spreadsheet's empty row, which has its separators.
func isBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(separators+`"`, r) })
}

func (p *parser) findLayout(l line) error {
	p.unsure = append(p.unsure, l)
	for _, separator := range separators {
		fields, err := splitFields(nil, l.text, separator)
		if err != nil {
			continue
		}
		if named, isHeader, err := parseHeader(fields, separator); isHeader && err != nil {
			return fmt.Errorf("line %d: %w", l.number, err)
		} else if isHeader {
			p.layout, p.unsure = named, nil
			p.timeIsCreation = p.timeIsCreation || named.timeIsCreation
			return nil
		}
		if len(fields) >= 3 && fields[0] != "" && fields[2] != "" && p.looksLikeTime(fields[1]) {
			return p.settle(headerless(separator))
		}
	}
	if len(p.unsure) > maxTitleLines {
		return p.settle(headerless(','))
	}
	return nil
}

func (p *parser) looksLikeTime(text string) bool {
	trial := timeReader{zone: p.times.zone}
	_, err := trial.read(line{text: text}, false)
	return isNoTime(text) || err == nil
}

func isNoTime(text string) bool { return text == "" || strings.EqualFold(text, "never") }

func (p *parser) settle(found layout) error {
	p.layout = found
	for _, l := range p.unsure {
		if err := p.parseRow(l); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) parseRow(l line) error {
	r, err := p.readRow(l)
	if err == nil {
		return p.accept(r)
	}
	// Files that were put end to end repeat their header.
	if named, isHeader, _ := parseHeader(p.fields, p.layout.separator); isHeader && named == p.layout {
		return nil
	}
	return p.reject(rejection{line: l.number, reason: "invalid: " + strings.TrimPrefix(err.Error(), "invalid "), alias: r.alias, url: r.url})
}

func (p *parser) readRow(l line) (r row, err error) {
	r.line, p.fields = l.number, p.fields[:0]
	if l.err != nil {
		return r, l.err
	}
	if p.fields, err = splitFields(p.fields, l.text, p.layout.separator); err != nil {
		return r, err
	}
	if err := p.checkFieldCount(); err != nil {
		return r, err
	}
	r.alias, r.url, r.time = link.StoredAlias(p.fields[p.layout.alias]), p.fields[p.layout.url], certain(link.Never)
	if err := link.CheckAlias(r.alias); err != nil {
		return r, err
	}
	if err := link.CheckURL(r.url); err != nil {
		return r, err
	}
	if p.layout.time >= 0 && !isNoTime(p.fields[p.layout.time]) {
		r.time, err = p.times.read(line{number: l.number, text: p.fields[p.layout.time]}, !p.timeIsCreation)
	} else if columnNamed(r.alias) == aliasColumn && columnNamed(r.url) == urlColumn {
		err = errors.New("the row repeats the header")
	}
	return r, err
}

func (p *parser) checkFieldCount() error {
	needed, found := max(p.layout.alias, p.layout.url, p.layout.time)+1, len(p.fields)
	switch {
	case found < needed:
		return fmt.Errorf("the row needs %d fields (alias, time, URL) and has %d", needed, found)
	case found > p.layout.columns && slices.ContainsFunc(p.fields[p.layout.columns:], func(f string) bool { return f != "" }):
		return fmt.Errorf("the row has %d fields instead of %d; a URL with %q in it needs quotes", found, p.layout.columns, p.layout.separator)
	}
	return nil
}
