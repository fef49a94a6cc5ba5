package link_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/skiff/skiff/internal/link"
)

func TestUTMValuesAreWrittenWithoutTouchingTheRest(t *testing.T) {
	change := link.UTMChange{new("a b&c"), new("")}
	written := map[string]string{
		"https://e.example":                               "https://e.example?utm_source=a+b%26c",
		"https://e.example/?z=%7e&a#top?utm_medium=x":     "https://e.example/?z=%7e&a&utm_source=a+b%26c#top?utm_medium=x",
		"https://e.example/?utm_source=1&z&utm_source=2":  "https://e.example/?utm_source=a+b%26c&z",
		"https://e.example/?utm_medium=x&utm_term=t":      "https://e.example/?utm_term=t&utm_source=a+b%26c",
		"https://e.example/{path}?utm_source=a%20b%26c&z": "https://e.example/{path}?utm_source=a%20b%26c&z",
	}
	for target, want := range written {
		assert.Equal(t, want, change.WrittenInto(target))
		assert.Equal(t, "a b&c", link.UTMOf(want).Source)
		assert.Empty(t, link.UTMOf(want).Medium)
	}
	assert.Equal(t, "https://e.example/#top", link.UTMChange{new("")}.WrittenInto("https://e.example/?utm_source=x#top"))
}

func TestUTMValuesThatAreNoTextKeepTheirEscapes(t *testing.T) {
	want := link.UTM{Source: "%ff", Medium: "a%0Ab", Campaign: "100%"}
	assert.Equal(t, want, link.UTMOf("https://e.example/?utm_source=%ff&utm_medium=a%0Ab&utm_campaign=100%"))
}
