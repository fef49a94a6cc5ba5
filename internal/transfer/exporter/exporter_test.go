package exporter_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/transfer/exporter"
)

func TestRowHasTheLowestVersionThatExpressesItsLink(t *testing.T) {
	links := func(yield func(client.ImportLink, error) bool) {
		yield(client.ImportLink{Alias: "sale"}, nil)
		yield(client.ImportLink{Alias: "sale", Domain: "brand.example"}, nil)
		yield(client.ImportLink{Alias: "docs", ForwardPath: true}, nil)
		yield(client.ImportLink{Alias: "staff", Visibility: client.Members}, nil)
		yield(client.ImportLink{Alias: "shared", Team: "crew"}, nil)
	}
	var file strings.Builder
	require.NoError(t, exporter.Write(&file, client.CSV, "https://s.example", links))

	assert.Contains(t, file.String(), ",short_url,skiff_export,domain,")
	assert.Contains(t, file.String(), ",https://s.example/sale,1,,,,,,,,,,\n")
	assert.Contains(t, file.String(), ",https://brand.example/sale,2,brand.example,,,,,,,,,\n")
	assert.Contains(t, file.String(), ",https://s.example/docs,2,,,,true,,,,,,\n")
	assert.Contains(t, file.String(), ",https://s.example/staff,2,")
	assert.Contains(t, file.String(), ",https://s.example/shared,2,")
}
