package dashboard

import (
	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/web/qr"
)

// typedQRStyle gives SVG unless PNG is asked for, as that is what the pages show.
func typedQRStyle(in input) (qr.Style, error) {
	const unset = 0
	size, err := in.number("size", 1, unset)
	if err != nil {
		return qr.Style{}, err
	}
	style := client.QRStyle{Format: client.SVG, Size: int(size), Color: in.text("color"), Background: in.text("background")}
	if in.text("format") == string(client.PNG) {
		style.Format = client.PNG
	}
	return qr.ReadStyle(style)
}

func showQRCode(req *request) error {
	found, err := req.UseCases.Reader.Get(req.by, req.input.linkRef())
	if err != nil {
		return err
	}
	return serveQRCode(req, found.Host, found.Alias)
}

func serveQRCode(req *request, host, alias string) error {
	style, err := typedQRStyle(req.input)
	if err != nil {
		return err
	}
	image, err := style.Draw(req.ctx, req.by.Party(), req.Front.Origin(req.r).On(host).ShortURL(alias))
	if err != nil {
		return err
	}
	req.w.Header().Set("Content-Type", image.ContentType)
	if req.input.text("download") != "" {
		req.w.Header().Set("Content-Disposition", style.Disposition(alias))
	}
	_, _ = req.w.Write(image.Data) // A browser that has gone needs no answer.
	return nil
}

// downloadQRCodes serves those of a list, as a ZIP file.
func downloadQRCodes(req *request) error {
	style, err := typedQRStyle(req.input)
	if err != nil {
		return err
	}
	endDownload, err := req.Intake.StartDownload(req.ctx, req.by.ID)
	if err != nil {
		return err
	}
	defer endDownload()

	links, err := req.UseCases.Reader.Refs(req.ctx, req.by, filterIn(req.listQuery()).selection(), qr.MaxInArchive)
	if err != nil {
		return err
	}
	archive := qr.Archive{Style: style, Origin: req.Front.Origin(req.r), Links: links, Party: req.by.Party()}
	if err := archive.Check(req.ctx); err != nil {
		return err
	}
	archive.SetHeaders(req.w.Header())
	archive.Serve(req.ctx, req.w)
	return nil
}
