package api_test

import (
	"archive/zip"
	"bytes"
	"image"
	"image/color"
	"image/png"
	"io"
	"net/http"
	"strings"
	"testing"

	goqr "github.com/piglig/go-qr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/link"
)

func TestUTMValuesAreWrittenIntoTheTargets(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	made := n.MakeLink(admin, client.NewLink{
		OriginalURL: "https://example.com/?utm_term=tea#top",
		CustomAlias: "a",
		FallbackURL: "https://example.com/over",
		UTM:         client.UTM{Source: "poster", Campaign: "fru\u0308h ling"},
	})
	assert.Equal(t, client.UTM{Source: "poster", Campaign: "früh ling", Term: "tea"}, made.UTM)
	assert.Equal(t, "https://example.com/?utm_term=tea&utm_source=poster&utm_campaign=fr%C3%BCh+ling#top", n.Visit("a").Body)
	assert.Equal(t, "https://example.com/over", *made.FallbackURL)

	edits := [][2]string{
		{`{"utm": {"source": "mail", "term": null}}`, "https://example.com/?utm_source=mail&utm_campaign=fr%C3%BCh+ling#top"},
		{`{"utm": null}`, "https://example.com/#top"},
		{`{"original_url": "https://example.com/b", "utm": {"medium": "qr"}}`, "https://example.com/b?utm_medium=qr"},
	}
	for _, edit := range edits {
		reply, _ := call(t, n, admin, "PATCH links/a", edit[0])
		require.Equal(t, http.StatusOK, reply.Status, reply.Body)
		assert.Equal(t, edit[1], n.Visit("a").Body)
	}

	change := client.LinkChange{UTM: client.Set(client.UTMChange{Campaign: client.Set("all")})}
	_, err := n.Client().ChangeLinks(t.Context(), client.Bulk{Aliases: []string{"a"}, Change: &client.BulkChange{LinkChange: change}})
	require.NoError(t, err)
	assert.Equal(t, "https://example.com/b?utm_medium=qr&utm_campaign=all", n.Visit("a").Body)

	longest := "https://example.com/" + strings.Repeat("x", link.MaxURLBytes-len("https://example.com/"))
	_, err = n.Client().CreateLink(t.Context(), client.NewLink{OriginalURL: longest, UTM: client.UTM{Source: "x"}})
	assertRefused(t, http.StatusUnprocessableEntity, "too long", err)
	n.MakeLink(admin, client.NewLink{OriginalURL: longest, CustomAlias: "long"})
	_, err = n.Client().EditLink(t.Context(), "long", change)
	assertRefused(t, http.StatusUnprocessableEntity, "long", err)
	_, err = n.Client().CreateLink(t.Context(), client.NewLink{OriginalURL: "https://example.com/", UTM: client.UTM{Source: "a\nb"}})
	assertRefused(t, http.StatusUnprocessableEntity, "utm_source", err)
}

func scanQRCode(t *testing.T, file io.Reader) (image.Image, string) {
	picture, err := png.Decode(file)
	require.NoError(t, err)
	text, err := goqr.Decode(picture)
	require.NoError(t, err)
	return picture, text
}

func TestQRCodesComeInAnySizeAndColourAndAsOneFile(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	_, err := n.Client().CreateDomain(t.Context(), client.NewDomain{Host: "go.example"})
	require.NoError(t, err)
	tagged := func(host, alias string) string {
		return n.MakeLink(admin, client.NewLink{Domain: host, CustomAlias: alias, Tags: []string{"posters"}}).ShortURL
	}
	want := map[string]string{
		"shop~2.png":          tagged("", "shop"),
		"Shop.png":            tagged("", "Shop"),
		"de%2Fменю.png":       tagged("", "de/меню"),
		"go.example/shop.png": tagged("go.example", "shop"),
	}
	n.MakeLink(admin, client.NewLink{CustomAlias: "untagged"})

	for _, size := range []int{100, 333, 2000} {
		style := client.QRStyle{Size: size, Color: "#0B62C4", Background: "ffe"}
		file, err := n.Client().On("").StyledQRCode(t.Context(), "Shop", style)
		require.NoError(t, err)
		picture, text := scanQRCode(t, bytes.NewReader(file))
		assert.Equal(t, want["Shop.png"], text)
		assert.Equal(t, image.Rect(0, 0, size, size), picture.Bounds())
		colours := color.Palette{color.RGBA{R: 0xff, G: 0xff, B: 0xee, A: 0xff}, color.RGBA{R: 0x0b, G: 0x62, B: 0xc4, A: 0xff}}
		assert.Equal(t, colours, picture.ColorModel())
	}

	var file bytes.Buffer
	require.NoError(t, n.Client().QRCodes(t.Context(), &file, client.LinkFilter{Tags: []string{"posters"}}, client.QRStyle{Size: 300}))
	archive, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	got := map[string]string{}
	for _, entry := range archive.File {
		content, err := entry.Open()
		require.NoError(t, err)
		_, got[entry.Name] = scanQRCode(t, content)
	}
	assert.Equal(t, want, got)

	for _, query := range []string{"size=9", "size=99999", "color=red", "background=%22%3E%3Cx", "color=ff0"} {
		for _, path := range []string{"links/shop/qr?", "qr?"} {
			reply, _ := call(t, n, admin, "GET "+path+query, "")
			assert.Equal(t, http.StatusUnprocessableEntity, reply.Status, query)
		}
	}
}
