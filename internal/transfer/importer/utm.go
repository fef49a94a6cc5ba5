package importer

import (
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/skiff/skiff/internal/link"
)

// setUTM takes a cell that is not empty. An empty one leaves the target with the value that it has.
func (d *draft) setUTM(meaning column, cell string) error {
	if err := link.CheckText("value", cell, link.MaxUTMLength); err != nil {
		return err
	}
	d.utm[slices.Index(link.UTMNames[:], string(meaning))] = new(norm.NFC.String(cell))
	return nil
}

// writeUTM puts the row's values into its targets, as the API does for a new link.
func (d *draft) writeUTM() error {
	if d.utm == (link.UTMChange{}) {
		return nil
	}
	d.OriginalURL = d.utm.WrittenInto(d.OriginalURL)
	for i := range d.Rules {
		d.Rules[i].URL = d.utm.WrittenInto(d.Rules[i].URL)
	}
	for i := range d.Split {
		d.Split[i].URL = d.utm.WrittenInto(d.Split[i].URL)
	}
	return link.CheckURL(d.OriginalURL)
}
