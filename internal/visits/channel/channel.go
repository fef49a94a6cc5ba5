// Package channel gathers the hosts and the apps of one site under its name.
package channel

import (
	"strings"

	"golang.org/x/net/publicsuffix"
)

// hostsByChannel has the hosts of each channel. A host covers those below it, unless they are listed themselves.
var hostsByChannel = map[string][]string{
	"Facebook":  {"facebook.com", "fb.com", "fb.me", "messenger.com", "m.me"},
	"Instagram": {"instagram.com"},
	"Threads":   {"threads.net", "threads.com"},
	"X":         {"x.com", "twitter.com", "t.co"},
	"LinkedIn":  {"linkedin.com", "lnkd.in"},
	"YouTube":   {"youtube.com", "youtu.be"},
	"TikTok":    {"tiktok.com"},
	"Reddit":    {"reddit.com", "redd.it"},
	"Pinterest": {"pin.it"},
	"Snapchat":  {"snapchat.com"},
	"Bluesky":   {"bsky.app"},
	"VK":        {"vk.com", "vk.ru"},

	"WhatsApp":        {"whatsapp.com", "wa.me", "l.wl.co"},
	"Telegram":        {"telegram.org", "telegram.me", "t.me"},
	"Slack":           {"slack.com"},
	"Discord":         {"discord.com", "discordapp.com"},
	"Microsoft Teams": {"teams.microsoft.com", "teams.live.com", "teams.cloud.microsoft", "teams.cdn.office.net"},

	"Gmail":       {"mail.google.com"},
	"Outlook":     {"outlook.com", "outlook.live.com", "outlook.office.com", "outlook.office365.com", "outlook.cloud.microsoft"},
	"Yahoo Mail":  {"mail.yahoo.com"},
	"Google Docs": {"docs.google.com", "drive.google.com"},

	"Bing":        {"bing.com"},
	"DuckDuckGo":  {"duckduckgo.com"},
	"Baidu":       {"baidu.com"},
	"ChatGPT":     {"chatgpt.com", "chat.openai.com"},
	"GitHub":      {"github.com"},
	"Hacker News": {"news.ycombinator.com"},
}

// channelsByApp goes by the names of Android's apps, which send a referrer such as android-app://com.slack.
var channelsByApp = map[string]string{
	"com.facebook.katana":                     "Facebook",
	"com.facebook.lite":                       "Facebook",
	"com.facebook.orca":                       "Facebook",
	"com.instagram.android":                   "Instagram",
	"com.twitter.android":                     "X",
	"com.linkedin.android":                    "LinkedIn",
	"com.google.android.youtube":              "YouTube",
	"com.zhiliaoapp.musically":                "TikTok",
	"com.reddit.frontpage":                    "Reddit",
	"com.pinterest":                           "Pinterest",
	"com.whatsapp":                            "WhatsApp",
	"org.telegram.messenger":                  "Telegram",
	"com.slack":                               "Slack",
	"com.discord":                             "Discord",
	"com.microsoft.teams":                     "Microsoft Teams",
	"com.google.android.gm":                   "Gmail",
	"com.microsoft.office.outlook":            "Outlook",
	"com.google.android.googlequicksearchbox": "Google",
}

// channelsByBrand has the sites that have a domain in many countries, such as google.co.uk.
var channelsByBrand = map[string]string{"google": "Google", "pinterest": "Pinterest", "yahoo": "Yahoo", "yandex": "Yandex"}

var channelsByHost = indexHosts()

func indexHosts() map[string]string {
	byHost := map[string]string{}
	for name, hosts := range hostsByChannel {
		for _, host := range hosts {
			byHost[host] = name
		}
	}
	return byHost
}

// Of gives the channel of a referring host. A site that is not known here goes by its registered domain.
func Of(host string) string {
	if name, isKnown := channelsByApp[host]; isKnown {
		return name
	}
	for parent := host; parent != ""; _, parent, _ = strings.Cut(parent, ".") {
		if name, isKnown := channelsByHost[parent]; isKnown {
			return name
		}
	}

	// The name of an app or of an intranet's host has no public suffix, and stays as it is.
	suffix, isICANNs := publicsuffix.PublicSuffix(host)
	site, err := publicsuffix.EffectiveTLDPlusOne(host)
	if err != nil || (!isICANNs && !strings.Contains(suffix, ".")) {
		return host
	}
	if name, isKnown := channelsByBrand[strings.TrimSuffix(site, "."+suffix)]; isKnown && isICANNs {
		return name
	}
	return site
}
