package timeline

import (
	"cmp"
	"slices"

	"github.com/skiff/skiff/internal/visits/stats"
)

// Trait is something that may be known of a visit.
type Trait uint8

// The numbers are stored and sent, so none ever gets another meaning.
const (
	Referrer    Trait = 0
	Browser     Trait = 1
	System      Trait = 2
	Country     Trait = 3
	UTMSource   Trait = 4
	UTMMedium   Trait = 5
	UTMCampaign Trait = 6
	Target      Trait = 7

	// These four are the last four again, for the visits to a link whose targets were a secret at the time.
	secretUTMSource   Trait = 8
	secretUTMMedium   Trait = 9
	secretUTMCampaign Trait = 10
	secretTarget      Trait = 11

	traitCount = 12
)

// OtherOfUsers is stats.Other among names that users choose. The brackets tell it from a campaign that is called "other".
const OtherOfUsers = "(other)"

// Other gives the label for the names of a trait that were not kept.
func (t Trait) Other() Label {
	if t >= UTMSource {
		return Label{Trait: t, Name: OtherOfUsers}
	}
	return Label{Trait: t, Name: stats.Other}
}

// Label is one value of a trait, such as the country DE.
type Label struct {
	Trait Trait
	Name  string
}

func (l Label) compare(other Label) int {
	if l.Trait != other.Trait {
		return cmp.Compare(l.Trait, other.Trait)
	}
	return cmp.Compare(l.Name, other.Name)
}

// namesOf gives a source's name for each trait, or "" where it has none.
func namesOf(source stats.Source) [traitCount]string {
	names := [traitCount]string{
		Referrer: source.Referrer,
		Browser:  source.Browser,
		System:   source.System,
		Country:  source.Country,
	}
	if source.IsSecret {
		names[secretUTMSource] = source.UTMSource
		names[secretUTMMedium] = source.UTMMedium
		names[secretUTMCampaign] = source.UTMCampaign
		names[secretTarget] = source.Target
		return names
	}
	names[UTMSource] = source.UTMSource
	names[UTMMedium] = source.UTMMedium
	names[UTMCampaign] = source.UTMCampaign
	names[Target] = source.Target
	return names
}

// Count is the visits that share a label.
type Count struct {
	Label  Label
	Visits int64
}

// MostVisited picks the labels that stay if each trait may have only so many, besides its Other.
func MostVisited(visits map[Label]int64, perTrait int) map[Label]bool {
	ranked := make([]Count, 0, len(visits))
	for label, count := range visits {
		ranked = append(ranked, Count{Label: label, Visits: count})
	}
	slices.SortFunc(ranked, func(a, b Count) int {
		return cmp.Or(cmp.Compare(b.Visits, a.Visits), a.Label.compare(b.Label))
	})

	staying := map[Label]bool{}
	taken := map[Trait]int{}
	for _, count := range ranked {
		trait := count.Label.Trait
		if count.Label != trait.Other() && taken[trait] < perTrait {
			staying[count.Label] = true
			taken[trait]++
		}
	}
	return staying
}
