package link

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// The limits of a link's title and tags. The lengths are in characters.
const (
	MaxTitleLength = 512
	MaxTagLength   = 64
	MaxTags        = 32
)

// Record is a link with what only its managers see.
type Record struct {
	Link
	Title string
	Tags  []string
	// Strategy is how the alias was derived, if the API did that. Salt is what a hash took in besides the URL.
	Strategy Strategy
	Salt     string
	// Visits leaves out those of bots.
	Visits int64
	// DeletedAt is 0 unless the link is in the bin.
	DeletedAt Time
}

// StoredTitle checks a title, and composes its accents so that a search finds it however they were typed.
func StoredTitle(title string) (string, error) {
	err := CheckText("title", title, MaxTitleLength)
	return norm.NFC.String(title), err
}

// StoredTags checks tags and trims them. It drops those that are empty, or repeat an earlier one in any letter case.
func StoredTags(given []string) ([]string, error) {
	if len(given) > MaxTags {
		return nil, fmt.Errorf("%w tags: there are more than the limit of %d", ErrInvalid, MaxTags)
	}
	var tags []string
	for _, tag := range given {
		tag = norm.NFC.String(strings.TrimSpace(tag))
		if err := CheckText("tag", tag, MaxTagLength); err != nil {
			return nil, err
		}
		// Commas and bars separate tags in forms and files.
		if strings.ContainsAny(tag, ",|") {
			return nil, fmt.Errorf("%w tag: it has a comma or a vertical bar", ErrInvalid)
		}
		isRepeat := slices.ContainsFunc(tags, func(kept string) bool { return strings.EqualFold(kept, tag) })
		if tag != "" && !isRepeat {
			tags = append(tags, tag)
		}
	}
	return tags, nil
}

// WithTags adds stored tags to others, as far as they are new and there is room.
func WithTags(tags []string, more ...string) []string {
	for _, tag := range more {
		if tag != "" && len(tags) < MaxTags && !slices.Contains(tags, tag) {
			// Clip makes append copy the tags, whose array the caller may share.
			tags = append(slices.Clip(tags), tag)
		}
	}
	return tags
}

// Retagged takes some tags off and then adds others, in any letter case. The result may be longer than MaxTags.
func Retagged(tags, removed, added []string) []string {
	isAmong := func(list []string, tag string) bool {
		return slices.ContainsFunc(list, func(held string) bool { return strings.EqualFold(held, tag) })
	}

	result := slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return isAmong(removed, tag) })
	for _, tag := range added {
		if !isAmong(result, tag) {
			result = append(result, tag)
		}
	}
	return result
}
