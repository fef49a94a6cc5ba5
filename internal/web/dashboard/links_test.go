package dashboard

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSearchHasNoNewerPageUntilItHasFoundSomething(t *testing.T) {
	asked := url.Values{}
	// turn shows a page with that many links, and follows its link to the next.
	turn := func(found int, next string) linksView {
		view := linksView{Filter: filterIn(url.Values{"q": {"x"}}), Links: make([]linkView, found)}
		view.addPages(asked, next)
		older, err := url.Parse(view.Older)
		require.NoError(t, err)
		asked = older.Query()
		return view
	}
	for _, next := range []string{"1", "2", ""} {
		assert.Empty(t, turn(0, next).Newest, "a fruitless search")
	}
	turn(0, "1")
	assert.Empty(t, turn(1, "2").Newest, "the first match")
	assert.Equal(t, "/-/links?q=x", turn(0, "3").Newest)
	assert.Equal(t, "/-/links?q=x", turn(0, "").Newest)
}
