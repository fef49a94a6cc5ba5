// Package qr draws QR codes, one at a time or as a ZIP file.
package qr

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"

	goqr "github.com/piglig/go-qr"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/pace"
)

// The content types of the images.
const (
	PNGType = "image/png"
	SVGType = "image/svg+xml"
)

const (
	// pixelsPerModule is the size of one of the code's squares, unless a size is given. It is large enough to be sharp in print.
	pixelsPerModule = 16
	// quietZone is the border that scanners need, in modules.
	quietZone = 4
)

// Image is a drawn code.
type Image struct {
	ContentType string
	Data        []byte
}

// Draw draws a text's code. The party is whose turn at heavy work that takes.
func (s Style) Draw(ctx context.Context, party, text string) (Image, error) {
	code, err := goqr.EncodeText(text, goqr.Medium)
	if err != nil {
		return Image{}, err
	}
	modules := code.Size() + 2*quietZone
	size := cmp.Or(s.size, modules*pixelsPerModule)
	if s.format == client.SVG {
		return Image{ContentType: SVGType, Data: s.svg(code, size)}, nil
	}
	if size < modules {
		return Image{}, usecase.InvalidField("size", "size: the code of this short URL needs %d pixels or more", modules)
	}

	heavy := pace.Heavy{Party: party}
	defer heavy.End()
	if err := heavy.Await(ctx); err != nil {
		return Image{}, err
	}
	var file bytes.Buffer
	if err := png.Encode(&file, s.picture(code, size)); err != nil {
		return Image{}, err
	}
	return Image{ContentType: PNGType, Data: file.Bytes()}, nil
}

// picture has exactly that size, which the library's own can't. Each module has the same whole number of pixels, as scanners
// want, and what is left over widens the border.
func (s Style) picture(code *goqr.QrCode, size int) image.Image {
	const foreground = 1
	picture := image.NewPaletted(image.Rect(0, 0, size, size), color.Palette{s.background, s.color})
	scale := size / (code.Size() + 2*quietZone)
	border := (size - code.Size()*scale) / 2
	for y := range code.Size() * scale {
		for x := range code.Size() * scale {
			if code.Module(x/scale, y/scale) {
				picture.SetColorIndex(border+x, border+y, foreground)
			}
		}
	}
	return picture
}

// svg draws all modules as one path, so that no seam shows between them.
func (s Style) svg(code *goqr.QrCode, size int) []byte {
	var path strings.Builder
	for y := range code.Size() {
		for x := range code.Size() {
			if code.Module(x, y) {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", quietZone+x, quietZone+y)
			}
		}
	}

	const layout = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[1]d" viewBox="0 0 %[2]d %[2]d">` +
		`<rect width="%[2]d" height="%[2]d" fill="%[3]s"/><path d="%[4]s" fill="%[5]s"/></svg>`
	return fmt.Appendf(nil, layout, size, code.Size()+2*quietZone, hexOf(s.background), path.String(), hexOf(s.color))
}
