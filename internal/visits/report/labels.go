package report

import "github.com/skiff/skiff/internal/visits/timeline"

// These bound a report's memory, whatever names visitors and users have made up. Once a trait has maxNames, it keeps its
// keptNames most visited ones.
const (
	maxNames  = 12_000
	keptNames = 5000
)

// labelCounts has the visits by name, for each trait that a reader is shown. Its zero value is ready.
//
// A report may add to it millions of times, and a map of strings is quicker than one of labels.
type labelCounts [timeline.Target + 1]map[string]int64

func (c *labelCounts) add(label timeline.Label, visits int64) {
	if visits == 0 || int(label.Trait) >= len(c) {
		return
	}
	if c[label.Trait] == nil {
		c[label.Trait] = map[string]int64{}
	}
	c[label.Trait][label.Name] += visits
	if len(c[label.Trait]) > maxNames {
		c.trim(label.Trait)
	}
}

// trim counts the less visited names as Other. Negative counts go there too, as timeline.Trimmed explains.
func (c *labelCounts) trim(trait timeline.Trait) {
	byLabel := make(map[timeline.Label]int64, len(c[trait]))
	for name, visits := range c[trait] {
		byLabel[timeline.Label{Trait: trait, Name: name}] = visits
	}
	staying := timeline.MostVisited(byLabel, keptNames)

	c[trait] = make(map[string]int64, len(staying))
	for label, visits := range byLabel {
		if visits < 0 || !staying[label] {
			label = trait.Other()
		}
		c[trait][label.Name] += visits
	}
}

func (c *labelCounts) list() []LabelCount {
	var counts []LabelCount
	for trait := range timeline.Trait(len(c)) {
		c.trim(trait)
		for name, visits := range c[trait] {
			if visits != 0 {
				counts = append(counts, LabelCount{Trait: trait, Name: name, Visits: visits})
			}
		}
	}
	return counts
}
