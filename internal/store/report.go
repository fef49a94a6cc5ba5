package store

import (
	"context"
	"slices"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/support/pace"
	"github.com/skiff/skiff/internal/visits/report"
	"github.com/skiff/skiff/internal/visits/timeline"
)

// reportedLinksAtOnce is how many links one step of a report reads. Their pages should fit a connection's cache.
const reportedLinksAtOnce = 100

// reporting is one report that is being made. Like a list, it reads in short steps, and takes turns with other heavy work.
type reporting struct {
	ctx      context.Context
	reader   Reader
	filter   Filter
	question report.Question
	builder  *report.Builder

	heavy pace.Heavy
	pacer pace.Patient
}

func (r Reader) newReporting(ctx context.Context, filter Filter, question report.Question) *reporting {
	return &reporting{
		ctx:      ctx,
		reader:   r,
		filter:   filter,
		question: question,
		builder:  report.NewBuilder(question),
		heavy:    pace.Heavy{Party: filter.party()},
	}
}

// ReportOfLink adds up the visits of one link, if the filter picks it.
func (r Reader) ReportOfLink(ctx context.Context, key link.Key, filter Filter, question report.Question) (report.Report, error) {
	work := r.newReporting(ctx, filter, question)
	defer work.heavy.End()

	record, found, err := r.Record(key)
	if err != nil {
		return report.Report{}, err
	}
	if found && filter.matches(record) {
		if err := work.addLinks([]link.Record{record}); err != nil {
			return report.Report{}, err
		}
	}
	return work.finish()
}

// Report adds up the visits of a filter's links. The filter may pick by all but a text and a state.
func (r Reader) Report(ctx context.Context, filter Filter, question report.Question) (report.Report, error) {
	work := r.newReporting(ctx, filter, question)
	defer work.heavy.End()

	isWide, err := r.picksWholeDomains(filter)
	if err != nil {
		return report.Report{}, err
	}
	add := work.addListedLinks
	if isWide {
		add = work.addWholeDomains
	}
	if err := add(); err != nil {
		return report.Report{}, err
	}
	return work.finish()
}

// picksWholeDomains is false for a small domain, whose links are quicker to list than to find among all others.
func (r Reader) picksWholeDomains(filter Filter) (bool, error) {
	if filter.Sight != nil || filter.Owner != link.Nobody || filter.Team != link.NoTeam || len(filter.Tags) > 0 {
		return false, nil
	}
	if !filter.hasIndexedDomain() {
		return true, nil
	}
	domain, _, err := r.Domain(*filter.Domain)
	return domain.Links > slowSearchLinks, err
}

func (w *reporting) addListedLinks() error {
	for from := (&Bookmark{}); from != nil; {
		w.heavy.End() // The list takes turns by itself.
		page, err := w.reader.List(w.ctx, w.filter, *from, reportedLinksAtOnce)
		if err != nil {
			return err
		}
		if err := w.addLinks(page.Links); err != nil {
			return err
		}
		from = page.Next
	}
	return nil
}

// addLinks counts links for all that the question asks.
func (w *reporting) addLinks(records []link.Record) error {
	disclosures := map[link.Key]timeline.Disclosure{}
	for _, record := range records {
		disclosures[record.Key()] = w.disclosureOf(record.Link)
	}
	disclosureOf := func(key link.Key) timeline.Disclosure { return disclosures[key] }
	visits, err := w.addTimelines(lists.Convert(records, link.Record.Key), disclosureOf)
	if err != nil {
		return err
	}
	for _, record := range records {
		w.builder.AddLink(report.LinkCount{Key: record.Key(), Visits: visits[record.Key()]})
		w.builder.AddTags(record.Tags, visits[record.Key()])
	}
	return nil
}

func (w *reporting) disclosureOf(l link.Link) timeline.Disclosure {
	switch {
	case w.filter.Secrets.covers(l):
		return timeline.All
	case l.HasSecretTargets():
		return timeline.Nothing
	default:
		return timeline.WhatWasPublic
	}
}

// addTimelines counts links for all but the top links and the tags, and gives the visits that each has in the range.
func (w *reporting) addTimelines(keys []link.Key, disclosureOf func(link.Key) timeline.Disclosure) (map[link.Key]int64, error) {
	return w.readTimelines(keys, w.question.Days(), func(key link.Key, encoded []byte) (int64, error) {
		domain, _ := key.Split()
		return w.builder.AddTimeline(domain, encoded, disclosureOf(key))
	})
}

// visitsOf gives the visits that each link has in the range, and leaves the report alone.
func (w *reporting) visitsOf(keys []link.Key) (map[link.Key]int64, error) {
	return w.readTimelines(keys, w.question.Range.Days(), func(_ link.Key, encoded []byte) (int64, error) {
		return w.question.Range.VisitsIn(encoded)
	})
}

// readTimelines has each part of the links' timelines counted, and adds those counts up for each link.
func (w *reporting) readTimelines(
	keys []link.Key, days report.Days, count func(link.Key, []byte) (int64, error),
) (map[link.Key]int64, error) {
	visits := map[link.Key]int64{}
	countPart := func(key link.Key, encoded []byte) error {
		w.pacer.Yield()
		counted, err := count(key, encoded)
		if counted != 0 {
			visits[key] += counted
		}
		return err
	}

	for chunk := range slices.Chunk(keys, reportedLinksAtOnce) {
		if err := w.awaitTurn(); err != nil {
			return nil, err
		}
		if err := w.reader.eachTimeline(chunk, days, countPart); err != nil {
			return nil, err
		}
	}
	return visits, nil
}

func (w *reporting) awaitTurn() error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	w.pacer.Yield()
	return w.heavy.Await(w.ctx)
}

// finish gives each of the top links its title, and the alias that people know it by.
func (w *reporting) finish() (report.Report, error) {
	finished := w.builder.Report()
	for i, top := range finished.Links {
		if err := w.awaitTurn(); err != nil {
			return report.Report{}, err
		}
		record, found, err := w.reader.Record(top.Key)
		if err != nil {
			return report.Report{}, err
		}
		if found {
			finished.Links[i].Key = link.KeyOf(record.Domain, record.ShownAlias())
			finished.Links[i].Title = record.Title
		}
	}
	return finished, nil
}
