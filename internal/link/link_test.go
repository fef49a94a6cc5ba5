package link_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/link"
)

func TestHashAlias(t *testing.T) {
	for url, alias := range map[string]string{
		"https://example.com/":            "GCzO2z",
		"feo2Kz+sjgCVaklSo9T0":            "3v5d28",
		"qqB0VPqT7S03tMXany+H":            "=0ubk6",
		"tEB9Y36vn8uIbjDwHbx2":            "8aNJ//",
		"vrKmhSXE5ZuBaIZMjsTt":            "O//Hah",
		"https://example.com/page/2828":   "V45N/4",
		"https://example.com/page/569518": "V45N/4",
	} {
		assert.Equal(t, alias, link.HashAlias(url, 0), url)
	}
	assert.Equal(t, "5urmmD", link.HashAlias("https://example.com/page/569518", 1))
	assert.Equal(t, link.HashAlias("x1", 0), link.HashAlias("x", 2), "a suffix replaces the one before")
}

func TestStoredAlias(t *testing.T) {
	assert.Equal(t, "=caf\u00e9/", link.StoredAlias("/cafe\u0301/"))
}

func TestSpellings(t *testing.T) {
	for alias, want := range map[string][]string{
		"O/Hah":  {"O/Hah", "O//Hah"},
		"8aNJ/":  {"8aNJ/", "8aNJ//"},
		"a/b/c":  {"a/b/c", "a//b/c", "a/b//c"},
		"a/bc":   {"a/bc", "a///bc"},
		"V45N/4": {"V45N/4"},
		"abc":    {"abc"},
	} {
		assert.Equal(t, want, link.Spellings(alias))
	}
}

func TestCheckURL(t *testing.T) {
	require.NoError(t, link.CheckURL(strings.Repeat("é", link.MaxURLBytes/2)))
	for url, cause := range map[string]string{
		"": "empty", "a\nb": "several lines", "a\tb": "control", "a\u0085": "control", "caf\xe9": "UTF-8",
		strings.Repeat("a", link.MaxURLBytes+1): "32 KiB",
	} {
		err := link.CheckURL(url)
		require.ErrorIs(t, err, link.ErrInvalid)
		require.ErrorContains(t, err, cause)
	}
}

func TestCheckAliasCountsCharacters(t *testing.T) {
	require.NoError(t, link.CheckAlias(strings.Repeat("é", 255)))
	require.ErrorContains(t, link.CheckAlias(strings.Repeat("a", 256)), "255")
}

func TestLinkExpiresAtItsInstant(t *testing.T) {
	l := link.Link{ExpiresAt: 1000}
	assert.True(t, l.LiveAt(999))
	assert.False(t, l.LiveAt(1000))
}

func TestLifetime(t *testing.T) {
	for text, want := range map[string]link.Lifetime{
		"Never": link.Forever, "90s": link.Lifetime(90 * time.Second), "1.5d": link.Lifetime(36 * time.Hour),
		"2 weeks": link.Lifetime(14 * 24 * time.Hour), "5y": link.DefaultLifetime,
	} {
		var got link.Lifetime
		require.NoError(t, got.Set(text))
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "0", "-1h", "5", "soon", "1000y"} {
		require.Error(t, new(link.Lifetime).Set(text), text)
	}
	assert.Equal(t, link.Never, link.Forever.From(5))
}

func TestLocation(t *testing.T) {
	for _, unchanged := range []string{
		"https://example.com/?abc#123",
		"https://example.com?abc+123",
		"https://example.com/notepad%2B%2B.png",
		"https://example.com/p/?key=7p%2fDh%2bQ5&out=http://example.org/lib/",
		"https://example.com/c?to=https%3A%2F%2Fexample.org%2F%3Fq%3Da%2520b",
		"https://example.com/play?#code/BIUwNmD2",
		"https://example.com/a/../b//c",
		"HTTP://user:pw@[::1]:80/",
	} {
		location, err := link.Location(unchanged)
		require.NoError(t, err)
		assert.Equal(t, unchanged, location)
	}

	location, err := link.Location("http://www.bär.example:81/straße?q=a b")
	require.NoError(t, err)
	assert.Equal(t, "http://www.xn--br-via.example:81/stra%C3%9Fe?q=a%20b", location)

	for url, cause := range map[string]string{
		"example.com/page": "no scheme", "javascript:alert(1)": "not allowed", "https://": "no host", "https://:80/": "no host",
	} {
		_, err := link.Location(url)
		require.ErrorContains(t, err, cause)
	}
}
