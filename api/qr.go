package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/web/qr"
)

// qrRoutes serves QR codes.
type qrRoutes struct {
	useCases *shortener.Service
}

func addQRRoutes(rest *restAPI, config Config) {
	codes := qrRoutes{useCases: config.Links}
	route(rest, readers, huma.Operation{
		Method:      http.MethodGet,
		Path:        "links/{alias}/qr",
		OperationID: "link_qr",
		Summary:     "Draw a link's QR code",
		Tags:        []string{linksTag},
		Errors:      []int{http.StatusNotFound},
		Responses:   fileResponses(qr.PNGType, qr.SVGType),
	}, codes.drawOne)
	route(rest, readers, strict(huma.Operation{
		Method:      http.MethodGet,
		Path:        "qr",
		OperationID: "qr",
		Summary:     "Download the QR codes of up to 10,000 links, as a ZIP file",
		Tags:        []string{linksTag},
		Responses:   fileResponses(qr.ZIPType),
	}), codes.drawMany)
}

type qrCodeInput struct {
	Named
	client.QRStyle
}

func (q qrRoutes) drawOne(c call, in *qrCodeInput) (*file, error) {
	style, err := qr.ReadStyle(in.QRStyle)
	if err != nil {
		return nil, err
	}
	found, err := q.useCases.Reader.Get(c.by, refIn(q.useCases, c, in.Named))
	if err != nil {
		return nil, err
	}
	image, err := style.Draw(c.ctx, c.by.Party(), c.origin.On(found.Host).ShortURL(found.Alias))
	if err != nil {
		return nil, err
	}
	return &file{ContentType: image.ContentType, Body: image.Data}, nil
}

type qrCodesInput struct {
	client.LinkFilter
	client.QRStyle
}

func (q qrRoutes) drawMany(c call, in *qrCodesInput) (*huma.StreamResponse, error) {
	style, err := qr.ReadStyle(in.QRStyle)
	if err != nil {
		return nil, err
	}
	c.allowLongAnswer()
	links, err := q.useCases.Reader.Refs(c.ctx, c.by, usecase.SelectionOf(in.LinkFilter), qr.MaxInArchive)
	if err != nil {
		return nil, err
	}
	archive := qr.Archive{Style: style, Origin: c.origin, Links: links, Party: c.by.Party()}
	if err := archive.Check(c.ctx); err != nil {
		return nil, err
	}

	stream := func(ctx huma.Context) {
		archive.SetHeaders(c.w.Header())
		ctx.SetStatus(http.StatusOK)
		if c.wantsBody() {
			archive.Serve(c.ctx, c.w)
		}
	}
	return &huma.StreamResponse{Body: stream}, nil
}
