package exporter

import (
	"io"
	"net/http"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/web/front"
)

// chunkTimeout is how long a download may stand still. The whole of it may take any time.
const chunkTimeout = time.Minute

// ByteOrderMark tells Excel that a CSV file is UTF-8. Without it, Excel shows "Café" as "CafÃ©".
const ByteOrderMark = "\ufeff"

// ContentType returns a format's media type.
func ContentType(format client.ExportFormat) string {
	if format == client.JSONLines {
		return "application/jsonl"
	}
	return "text/csv; charset=utf-8"
}

// SetHeaders makes the answer a download, and gives it its type and its file's name.
func SetHeaders(header http.Header, format client.ExportFormat) {
	header.Set("Content-Type", ContentType(format))
	header.Set("Content-Disposition", `attachment; filename="skiff-links.`+string(format)+`"`)
}

// Serve writes the body of a download. If that fails midway it breaks the connection, so that no client takes a part
// for the whole.
func Serve(w http.ResponseWriter, format client.ExportFormat, origin front.Origin, links Links) {
	if err := Write(deadlineExtender{response: w}, format, origin, links); err != nil {
		panic(http.ErrAbortHandler)
	}
}

// ServeToBrowser is Serve for a person, who is likely to open CSV in a spreadsheet. So that starts with a byte-order
// mark, which many programs would take for a part of the first column's name.
func ServeToBrowser(w http.ResponseWriter, format client.ExportFormat, origin front.Origin, links Links) {
	if format == client.CSV {
		if _, err := io.WriteString(deadlineExtender{response: w}, ByteOrderMark); err != nil {
			panic(http.ErrAbortHandler)
		}
	}
	Serve(w, format, origin, links)
}

// deadlineExtender gives each write to a response its own chunkTimeout.
type deadlineExtender struct {
	response http.ResponseWriter
}

func (d deadlineExtender) Write(chunk []byte) (int, error) {
	controller := http.NewResponseController(d.response)
	_ = controller.SetWriteDeadline(time.Now().Add(chunkTimeout)) // Only a closed connection refuses.
	return d.response.Write(chunk)
}
