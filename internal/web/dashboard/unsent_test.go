package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/lab/testcluster"
)

func TestWhatWasTypedSurvivesANewSignIn(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	v := signIn(t, n, "key="+admin)
	typed := filledIn(t, v.get(""), "original_url", "example.com/typed", "custom_alias", "kept", "password", "sesame")
	v.change("sign-out", "")

	signInPage, _ := v.post("", typed)
	require.Equal(t, http.StatusUnauthorized, signInPage.Status)
	form, header := v.post("sign-in", filledIn(t, signInPage, "key", admin))
	v.cookie = cookieOf(header)
	assert.Contains(t, form.Body, `value="example.com/typed"`)
	assert.Contains(t, form.Body, `id="password-mistake"`)
	assert.NotContains(t, form.Body, "sesame")
	assert.Equal(t, http.StatusNotFound, n.Visit("kept").Status, "nothing is made unseen")

	v.change("", filledIn(t, form, "password", "sesame"))
	assert.True(t, linkOf(t, n, "kept").HasPassword)
}
