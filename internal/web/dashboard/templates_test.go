package dashboard

import (
	"html/template"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"
)

// A page is only parsed when it is first shown, so a mistake in one would not stop a node from starting.
func TestEveryTemplateCanBeParsed(t *testing.T) {
	names, err := fs.Glob(files, "templates/*.html")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		_, err := template.Must(layout.Clone()).ParseFS(files, name)
		require.NoError(t, err)
	}
}
