package dashboard

import (
	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/transfer/exporter"
)

func exportLinks(req *request) error {
	endDownload, err := req.Intake.StartDownload(req.ctx, req.by.ID)
	if err != nil {
		return err
	}
	defer endDownload()

	format := client.CSV
	if req.input.text("format") == string(client.JSONLines) {
		format = client.JSONLines
	}
	links, err := req.UseCases.Exporter.Export(req.ctx, req.by, filterIn(req.listQuery()).selection())
	if err != nil {
		return err
	}
	exporter.SetHeaders(req.w.Header(), format)
	exporter.ServeToBrowser(req.w, format, req.Front.Origin(req.r), links)
	return nil
}
