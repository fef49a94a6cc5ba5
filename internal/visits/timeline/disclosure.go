package timeline

import (
	"strings"

	"github.com/skiff/skiff/internal/visits/stats"
)

// Disclosure says how much a reader may learn of where the visitors were led. UTM values are a part of the targets.
type Disclosure int

const (
	// All is for those who manage the links.
	All Disclosure = iota
	// WhatWasPublic hides what was noted while the targets were a secret.
	WhatWasPublic
	// NoURLs also hides the URL of every rule and split. It is for a sum, which may have links that were protected later.
	NoURLs
	// Nothing is for a link whose targets are a secret now.
	Nothing
)

const hidden = "(hidden)"

// Shown gives a label as the reader gets it. Its trait is then one of those that are exported.
func (d Disclosure) Shown(label Label) Label {
	if label.Trait < UTMSource {
		return label
	}
	wasSecret := label.Trait >= secretUTMSource
	if wasSecret {
		label.Trait -= secretUTMSource - UTMSource
	}

	hides := d == Nothing || (d != All && wasSecret) || (d == NoURLs && label.Trait == Target)
	if !hides || label == label.Trait.Other() {
		return label
	}
	if label.Trait != Target {
		return Label{Trait: label.Trait, Name: hidden}
	}
	winner, _, _ := strings.Cut(label.Name, stats.TargetSeparator)
	return Label{Trait: Target, Name: winner + stats.TargetSeparator + hidden}
}
