package qr

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/support/pace"
	"github.com/skiff/skiff/internal/web/front"
)

// ZIPType is the content type of an archive.
const ZIPType = "application/zip"

// MaxInArchive is how many links an archive may be asked for.
const MaxInArchive = 10_000

// fileTimeout is how long a client may take to receive one more code.
const fileTimeout = time.Minute

// Archive is the codes of some links, as one ZIP file.
type Archive struct {
	Style  Style
	Origin front.Origin
	Links  []usecase.Ref
	// Party is as for Draw.
	Party string
}

// Check refuses a size that is too small for one of the codes. That could not be said once the download has begun.
func (a Archive) Check(ctx context.Context) error {
	if len(a.Links) == 0 {
		return nil
	}
	byLength := func(first, second string) int { return cmp.Compare(len(first), len(second)) }
	longest := slices.MaxFunc(lists.Convert(a.Links, a.shortURLOf), byLength)
	_, err := a.Style.Draw(ctx, a.Party, longest)
	return err
}

func (a Archive) shortURLOf(ref usecase.Ref) string {
	return a.Origin.On(ref.Domain).ShortURL(ref.Alias)
}

// SetHeaders sets those of the download.
func (Archive) SetHeaders(header http.Header) {
	header.Set("Content-Type", ZIPType)
	header.Set("Content-Disposition", `attachment; filename="skiff-qr-codes.zip"`)
}

// Serve writes the body of the download. If that fails midway it breaks the connection, so that no client takes a part for
// the whole.
func (a Archive) Serve(ctx context.Context, w http.ResponseWriter) {
	if err := a.write(ctx, w); err != nil {
		panic(http.ErrAbortHandler)
	}
}

func (a Archive) write(ctx context.Context, w http.ResponseWriter) error {
	var pacer pace.Pacer
	archive := zip.NewWriter(w)
	names := fileNames{}
	for _, ref := range a.Links {
		pacer.Yield()
		code, err := a.Style.Draw(ctx, a.Party, a.shortURLOf(ref))
		if err != nil {
			return err
		}

		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(fileTimeout)) // Only a closed connection refuses.
		name := names.next(ref) + "." + string(a.Style.format)
		file, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return err
		}
		if _, err := file.Write(code.Data); err != nil {
			return err
		}
	}
	return archive.Close()
}

// fileNames counts how often each name has been given, in lower case.
type fileNames map[string]int

// maxNameBytes leaves room for a number and the extension, within what file systems allow.
const maxNameBytes = 240

// next names a link's file by its alias, in a folder for its domain unless that is the default one. Windows and macOS ignore
// letter case, so of two aliases that differ only in that, the second gets a number.
func (f fileNames) next(ref usecase.Ref) string {
	name := escapeForFile(ref.Alias)
	name = strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
	if ref.Domain != "" {
		name = escapeForFile(ref.Domain) + "/" + name
	}

	folded := strings.ToLower(name)
	f[folded]++
	if f[folded] > 1 {
		return fmt.Sprintf("%s~%d", name, f[folded])
	}
	return name
}

// escapeForFile writes the characters that some file system refuses as a URL would. So no alias can name another folder.
func escapeForFile(text string) string {
	var escaped strings.Builder
	for position, character := range text {
		hidesFile := position == 0 && character == '.'
		if hidesFile || strings.ContainsRune(`/\:*?"<>|%~`, character) {
			fmt.Fprintf(&escaped, "%%%02X", character)
		} else {
			escaped.WriteRune(character)
		}
	}
	return escaped.String()
}
