package channel_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/skiff/skiff/internal/visits/channel"
)

func TestHostsAndAppsOfASiteAreOneChannel(t *testing.T) {
	channels := map[string][]string{
		"Facebook":            {"facebook.com", "l.facebook.com", "m.facebook.com", "lm.facebook.com", "com.facebook.katana"},
		"X":                   {"t.co", "x.com", "mobile.twitter.com"},
		"Google":              {"www.google.com", "www.google.co.uk", "com.google.android.googlequicksearchbox"},
		"Gmail":               {"mail.google.com", "com.google.android.gm"},
		"example.co.uk":       {"example.co.uk", "www.example.co.uk", "blog.example.co.uk"},
		"notfacebook.com":     {"notfacebook.com"},
		"evil.com":            {"facebook.com.evil.com"},
		"google.github.io":    {"google.github.io"},
		"org.example.someapp": {"org.example.someapp"},
		"192.0.2.7":           {"192.0.2.7"},
		"other":               {"other"},
	}
	for want, hosts := range channels {
		for _, host := range hosts {
			assert.Equal(t, want, channel.Of(host), host)
		}
	}
}
