// Package timeline has visits in the order of time. For each quarter of an hour it has their number, and how many of them
// share each referrer, country and so on. Older ones are rolled up into one number for each day in UTC.
//
// The traits are counted apart, and not in their combinations. So nothing is stored that describes one visitor of a busy
// link, and a quarter has a bounded size, however many visits it has.
//
// The package does no I/O. Replicas store what it gives and compare that, so the same input must always give the same bytes.
package timeline

import (
	"cmp"
	"slices"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/visits/stats"
)

// maxNamesPerQuarter is how many names of one trait a link keeps in a quarter of an hour. The least visited make
// way, and count as Other.
const maxNamesPerQuarter = 100

// Span is a quarter of an hour, or a whole day in UTC.
type Span struct {
	Start link.Quarter
	IsDay bool
}

func wholeDay(day link.Day) Span {
	return Span{Start: day.FirstQuarter(), IsDay: true}
}

// order gives each span a number of its own, which rises with its start.
func (s Span) order() int64 {
	if s.IsDay {
		return 2 * int64(s.Start)
	}
	return 2*int64(s.Start) + 1
}

// Period is the visits of one span. In the difference between two timelines, its numbers may be negative.
type Period struct {
	Span
	// Visits leaves out those of bots.
	Visits int64
	Bots   int64
	// Counts is in the order of the labels. It leaves out what is not known, and a whole day has none.
	Counts []Count
}

// OfDay gives the period of visits of which only the day is known.
func OfDay(count stats.DayCount) Period {
	return Period{Span: wholeDay(count.Day), Visits: count.Visits}
}

// Timeline has periods in order, each span once.
type Timeline []Period

// Add counts a tally. It returns what has changed, as a period for Sum.
func (t *Timeline) Add(tally stats.Tally) Period {
	added := Period{Span: Span{Start: tally.Quarter}}
	if tally.Quarter == 0 {
		added.Span = wholeDay(tally.Day)
	}
	period := t.periodOf(added.Span)

	if tally.Source != nil && tally.Source.Bot {
		period.Bots += tally.Visits
		added.Bots = tally.Visits
		return added
	}
	period.Visits += tally.Visits
	added.Visits = tally.Visits
	if tally.Source == nil || added.IsDay {
		return added
	}

	for trait, name := range namesOf(*tally.Source) {
		if name == "" {
			continue
		}
		count := Count{Label: Label{Trait: Trait(trait), Name: name}, Visits: tally.Visits}
		added.Counts = append(added.Counts, period.makeRoomFor(count.Label)...)
		period.add(count)
		added.Counts = append(added.Counts, count)
	}
	return added
}

// periodOf finds the period of a span, and makes it if there is none.
func (t *Timeline) periodOf(span Span) *Period {
	position, found := slices.BinarySearchFunc(*t, span, func(period Period, wanted Span) int {
		return cmp.Compare(period.order(), wanted.order())
	})
	if !found {
		*t = slices.Insert(*t, position, Period{Span: span})
	}
	return &(*t)[position]
}

func (p *Period) find(label Label) (position int, found bool) {
	return slices.BinarySearchFunc(p.Counts, label, func(count Count, wanted Label) int { return count.Label.compare(wanted) })
}

// makeRoomFor moves the least visited name into Other, if a label is new and its trait has too many. So a flood of made-up
// names can't keep a real one out. It returns the changes to the counts.
func (p *Period) makeRoomFor(label Label) []Count {
	if len(p.Counts) < maxNamesPerQuarter {
		return nil
	}
	other := label.Trait.Other()
	first, _ := p.find(Label{Trait: label.Trait})
	end, _ := p.find(Label{Trait: label.Trait + 1})
	if _, isKnown := p.find(label); isKnown || label == other || end-first < maxNamesPerQuarter {
		return nil
	}

	least := -1
	for i := first; i < end; i++ {
		if p.Counts[i].Label != other && (least < 0 || p.Counts[i].Visits < p.Counts[least].Visits) {
			least = i
		}
	}
	evicted := p.Counts[least]
	p.Counts = slices.Delete(p.Counts, least, least+1)
	p.add(Count{Label: other, Visits: evicted.Visits})
	return []Count{{Label: evicted.Label, Visits: -evicted.Visits}, {Label: other, Visits: evicted.Visits}}
}

func (p *Period) add(count Count) {
	position, found := p.find(count.Label)
	if found {
		p.Counts[position].Visits += count.Visits
		return
	}
	p.Counts = slices.Insert(p.Counts, position, count)
}

// Sum adds up periods that come in any order, and leaves out what cancels out. It shares no memory with them.
func Sum(periods []Period) Timeline {
	sorted := slices.Clone(periods)
	slices.SortFunc(sorted, func(a, b Period) int { return cmp.Compare(a.order(), b.order()) })

	var sum Timeline
	for _, period := range sorted {
		if len(sum) == 0 || sum[len(sum)-1].Span != period.Span {
			sum = append(sum, Period{Span: period.Span, Counts: make([]Count, 0, len(period.Counts))})
		}
		last := &sum[len(sum)-1]
		last.Visits += period.Visits
		last.Bots += period.Bots
		for _, count := range period.Counts {
			last.add(count)
		}
	}

	for i := range sum {
		sum[i].Counts = slices.DeleteFunc(sum[i].Counts, func(count Count) bool { return count.Visits == 0 })
	}
	return slices.DeleteFunc(sum, func(p Period) bool { return p.Visits == 0 && p.Bots == 0 && len(p.Counts) == 0 })
}

// Negated gives what cancels the timeline out in a Sum.
func (t Timeline) Negated() Timeline {
	return lists.Convert(t, func(period Period) Period {
		negate := func(count Count) Count { return Count{Label: count.Label, Visits: -count.Visits} }
		return Period{Span: period.Span, Visits: -period.Visits, Bots: -period.Bots, Counts: lists.Convert(period.Counts, negate)}
	})
}

// RolledUp keeps only one period for each day before the given one, without its labels.
func (t Timeline) RolledUp(before link.Day) Timeline {
	return Sum(lists.Convert(t, func(period Period) Period {
		if period.Start.Day() >= before {
			return period
		}
		return Period{Span: wholeDay(period.Start.Day()), Visits: period.Visits, Bots: period.Bots}
	}))
}

// FirstDayInDetail gives the oldest day that has not been rolled up, if there is one.
func (t Timeline) FirstDayInDetail() (link.Day, bool) {
	position := slices.IndexFunc(t, func(period Period) bool { return !period.IsDay })
	if position < 0 {
		return 0, false
	}
	return t[position].Start.Day(), true
}

// Trimmed is for the sum of many links. It keeps the most visited names of each trait, and counts the rest as Other.
//
// When a link is taken out of the sum later, its names may have become Other meanwhile. Their counts turn negative then,
// and are taken from Other instead.
func (t Timeline) Trimmed(namesPerTrait int) Timeline {
	visits := map[Label]int64{}
	for _, period := range t {
		for _, count := range period.Counts {
			visits[count.Label] += count.Visits
		}
	}
	staying := MostVisited(visits, namesPerTrait)

	return Sum(lists.Convert(t, func(period Period) Period {
		period.Counts = lists.Convert(period.Counts, func(count Count) Count {
			if count.Visits < 0 || !staying[count.Label] {
				count.Label = count.Label.Trait.Other()
			}
			return count
		})
		return period
	}))
}

// Size counts the periods and their counts. A count with a long name weighs as several, so that each unit takes at most some
// 40 bytes when it is encoded. Usually it takes two or three.
func (t Timeline) Size() int {
	size := 0
	for _, period := range t {
		size += period.size()
	}
	return size
}

func (p Period) size() int {
	const nameBytesPerUnit = 32
	size := 1
	for _, count := range p.Counts {
		size += 1 + len(count.Label.Name)/nameBytesPerUnit
	}
	return size
}

// Bounded is for a sum of parts of one link's timeline, each of which may have had its own names for the same quarter. It trims
// the periods that have grown too large that way, and also returns what that has changed.
func (t Timeline) Bounded() (bounded Timeline, changes []Period) {
	const maxPeriodSize = 4096
	bounded = slices.Clone(t)
	for i, period := range t {
		if period.size() > maxPeriodSize {
			whole := Timeline{period}
			bounded[i] = whole.Trimmed(maxNamesPerQuarter)[0]
			changes = append(changes, whole.Negated()[0], bounded[i])
		}
	}
	return bounded, changes
}

// Pages cuts the timeline into parts that end as soon as they have reached a Size.
func (t Timeline) Pages(size int) []Timeline {
	var pages []Timeline
	first := 0
	filled := 0
	for i, period := range t {
		filled += period.size()
		if filled >= size || i == len(t)-1 {
			pages = append(pages, t[first:i+1])
			first = i + 1
			filled = 0
		}
	}
	return pages
}

// ByDay cuts the timeline into one part for each day in UTC that it has.
func (t Timeline) ByDay() []Timeline {
	var days []Timeline
	first := 0
	for i, period := range t {
		if i == len(t)-1 || t[i+1].Start.Day() != period.Start.Day() {
			days = append(days, t[first:i+1])
			first = i + 1
		}
	}
	return days
}
