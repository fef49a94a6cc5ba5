package qr

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"image/color"
	"math"
	"mime"
	"strings"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// The sizes that a code may be asked for in, in pixels.
const (
	minSize = 64
	maxSize = 4096
)

// Style is a client.QRStyle that has been checked.
type Style struct {
	format client.ImageFormat
	// size is 0 for one that suits the code.
	size       int
	color      color.RGBA
	background color.RGBA
}

// ReadStyle blames the field that is wrong.
func ReadStyle(asked client.QRStyle) (Style, error) {
	if asked.Size != 0 && (asked.Size < minSize || asked.Size > maxSize) {
		return Style{}, usecase.InvalidField("size", "size: write %d to %d pixels", minSize, maxSize)
	}
	foreground, err := readColor("color", cmp.Or(asked.Color, "000"))
	if err != nil {
		return Style{}, err
	}
	background, err := readColor("background", cmp.Or(asked.Background, "fff"))
	if err != nil {
		return Style{}, err
	}
	if !contrasts(foreground, background) {
		return Style{}, usecase.InvalidField("color", "colour: it is about as bright as the background, so nobody could scan the code")
	}
	return Style{format: cmp.Or(asked.Format, client.PNG), size: asked.Size, color: foreground, background: background}, nil
}

// Disposition gives the header with which one link's code is downloaded.
func (s Style) Disposition(alias string) string {
	return mime.FormatMediaType("attachment", map[string]string{"filename": escapeForFile(alias) + "." + string(s.format)})
}

// contrasts goes by brightness, which is all that a scanner sees. It refuses yellow on white, and takes orange.
func contrasts(first, second color.RGBA) bool {
	const leastDifference = 48
	brightness := func(c color.RGBA) int { return int(color.GrayModel.Convert(c).(color.Gray).Y) }
	difference := brightness(first) - brightness(second)
	return max(difference, -difference) >= leastDifference
}

// readColor takes hex digits as CSS does, with or without the #.
func readColor(field, text string) (color.RGBA, error) {
	digits := strings.TrimPrefix(strings.TrimSpace(text), "#")
	if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	parts, err := hex.DecodeString(digits)
	if err != nil || len(parts) != 3 {
		return color.RGBA{}, usecase.InvalidField(field, "colour %.20q: write 3 or 6 hex digits, such as 0b62c4", text)
	}
	return color.RGBA{R: parts[0], G: parts[1], B: parts[2], A: math.MaxUint8}, nil
}

func hexOf(c color.RGBA) string {
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}
