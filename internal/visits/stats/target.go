package stats

import (
	"strconv"
	"strings"

	"github.com/skiff/skiff/internal/link"
)

// These bound what a visit keeps of its target.
const (
	maxUTMBytes    = 100
	maxTargetBytes = 200
)

// LedTo adds where the visitor of a link was sent. That is noted with each visit, so a later edit changes no past count.
// The query is the visitor's own, whose UTM values count if the link passes it on.
func (s Source) LedTo(visited link.Link, choice link.Choice, query string) Source {
	if s.Bot {
		return s
	}
	const noRestOfPath = ""
	utm := link.UTMOf(visited.PassOn(choice.URL, noRestOfPath, query))
	s.UTMSource = startOf(utm.Source, maxUTMBytes)
	s.UTMMedium = startOf(utm.Medium, maxUTMBytes)
	s.UTMCampaign = startOf(utm.Campaign, maxUTMBytes)

	switch {
	case choice.Rule != 0:
		s.Target = "rule " + strconv.Itoa(choice.Rule) + TargetSeparator + startOf(choice.URL, maxTargetBytes)
	case choice.Share != 0:
		s.Target = "split " + strconv.Itoa(choice.Share) + TargetSeparator + startOf(choice.URL, maxTargetBytes)
	}
	s.IsSecret = visited.HasSecretTargets()
	return s
}

// TargetSeparator stands before the URL in a Source's Target.
const TargetSeparator = ": "

// startOf cuts a text short, and drops a character that the cut has split.
func startOf(text string, maxBytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}
