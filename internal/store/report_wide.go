package store

import (
	"slices"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/visits/report"
	"github.com/skiff/skiff/internal/visits/timeline"
)

// A report of all links, or of all on one domain, can't read each of them. It takes the totals from the sums, reads only the
// links that may be among the top ones, and finds the tagged ones by their index.

// likelyTopLinks is how many of the most visited links of all time are tried, before all links are.
const likelyTopLinks = 20_000

func (w *reporting) addWholeDomains() error {
	areExact, err := w.addSums()
	if err != nil {
		return err
	}
	if !areExact {
		return w.addWithoutSums()
	}
	if err := w.addTopLinks(); err != nil {
		return err
	}
	if err := w.addTaggedLinks(); err != nil {
		return err
	}
	if !w.builder.PartsExceedTotal() {
		return nil
	}

	// The links have had more visits since the sums were read, and the rows must still add up.
	w.builder.ForgetTimelines()
	areExact, err = w.addSums()
	if err != nil || areExact {
		return err
	}
	return w.addWithoutSums()
}

// addWithoutSums starts anew. The tags come first, so that the total has at least their visits.
func (w *reporting) addWithoutSums() error {
	w.builder = report.NewBuilder(w.question)
	if err := w.addTaggedLinks(); err != nil {
		return err
	}
	return w.addEveryVisitedLink()
}

// addSums reports whether the sums could be used. If not, what it has added is wrong.
func (w *reporting) addSums() (bool, error) {
	if err := w.awaitTurn(); err != nil {
		return false, err
	}
	areExact, err := w.reader.sumsAreExact()
	if err != nil || !areExact {
		return false, err
	}

	add := func(domain link.DomainID, encoded []byte) error {
		w.pacer.Yield()
		_, err := w.builder.AddTimeline(domain, encoded, w.disclosureOfUnread())
		return err
	}
	if err := w.reader.eachSum(w.filter.Domain, w.question.Days(), add); err != nil {
		return false, err
	}

	// A move may have begun meanwhile.
	return w.reader.sumsAreExact()
}

// disclosureOfUnread is for links that are counted without a look at their protections.
func (w *reporting) disclosureOfUnread() timeline.Disclosure {
	if w.filter.Secrets == nil {
		return timeline.All
	}
	return timeline.NoURLs
}

// isOutside reports whether a link is another shard's, or on another domain than the filter's.
func (w *reporting) isOutside(key link.Key) bool {
	if domain, _ := key.Split(); w.filter.Domain != nil && domain != *w.filter.Domain {
		return true
	}
	return w.filter.Slots != nil && !w.filter.Slots.Has(slot.Of(key))
}

// scanVisited takes one step of a scan for the links that have had more than so many visits in all, and any since a day.
func (w *reporting) scanVisited(after link.Key, moreThan int64, since link.Day) (keys []link.Key, next link.Key, err error) {
	if err := w.awaitTurn(); err != nil {
		return nil, "", err
	}
	// The plus keeps SQLite from going by the index of the most visited.
	keys, next, err = w.reader.scanVisitedKeys(after, `+visits > ?3 AND day >= ?4`, moreThan, since)
	return slices.DeleteFunc(keys, w.isOutside), next, err
}

// addEveryVisitedLink is the slow way, for while the sums are not exact.
func (w *reporting) addEveryVisitedLink() error {
	const evenIfOnlyByBots = -1
	for after := link.Key(""); ; {
		keys, next, err := w.scanVisited(after, evenIfOnlyByBots, w.question.Days().First)
		if err != nil {
			return err
		}
		visits, err := w.addTimelines(keys, func(link.Key) timeline.Disclosure { return w.disclosureOfUnread() })
		if err != nil {
			return err
		}
		w.offerLinks(visits)
		if next == "" {
			return nil
		}
		after = next
	}
}

func (w *reporting) offerLinks(visits map[link.Key]int64) {
	for key, count := range visits {
		w.builder.AddLink(report.LinkCount{Key: key, Visits: count})
	}
}

func scanLinkCount(r row) (report.LinkCount, error) {
	var count report.LinkCount
	err := r.Scan((*string)(&count.Key), &count.Visits)
	return count, err
}

// addTopLinks goes through the most visited links of all time. A link's visits in the range can't exceed its total, so it
// stops once the next total is too small for the top.
func (w *reporting) addTopLinks() error {
	if w.question.TopLinks == 0 || w.builder.Visits() == 0 {
		return nil
	}
	const query = `SELECT alias, visits FROM visits INDEXED BY most_visited WHERE visits > 0 ORDER BY visits DESC LIMIT ?`
	likely, err := queryAll(w.reader, scanLinkCount, query, likelyTopLinks)
	if err != nil {
		return err
	}

	isCutShort := len(likely) == likelyTopLinks
	tried := map[link.Key]bool{}
	for chunk := range slices.Chunk(likely, reportedLinksAtOnce) {
		if chunk[0].Visits <= w.builder.VisitsToBeat() {
			return nil
		}
		// If even the last of the likely links could still make the top, all links have to be passed anyway.
		if isCutShort && len(tried) >= 3*w.question.TopLinks && likely[len(likely)-1].Visits > w.builder.VisitsToBeat() {
			break
		}
		keys := lists.Convert(chunk, func(count report.LinkCount) link.Key { return count.Key })
		visits, err := w.visitsOf(slices.DeleteFunc(keys, w.isOutside))
		if err != nil {
			return err
		}
		w.offerLinks(visits)
		for _, count := range chunk {
			tried[count.Key] = true
		}
	}
	if !isCutShort {
		return nil
	}
	return w.addUnlikelyTopLinks(tried)
}

// addUnlikelyTopLinks is for a range with few visits, in which a link that is otherwise seldom visited may lead.
func (w *reporting) addUnlikelyTopLinks(tried map[link.Key]bool) error {
	for after := link.Key(""); ; {
		keys, next, err := w.scanVisited(after, w.builder.VisitsToBeat(), w.question.Range.Days().First)
		if err != nil {
			return err
		}
		visits, err := w.visitsOf(slices.DeleteFunc(keys, func(key link.Key) bool { return tried[key] }))
		if err != nil {
			return err
		}
		w.offerLinks(visits)
		if next == "" {
			return nil
		}
		after = next
	}
}

// taggedLink is a row of the index of tags.
type taggedLink struct {
	tag       string
	createdAt int64
	key       link.Key
	// tags has all of the link's.
	tags []string
}

func scanTaggedLink(r row) (taggedLink, error) {
	var tagged taggedLink
	var tags string
	err := r.Scan(&tagged.tag, &tagged.createdAt, (*string)(&tagged.key), &tags)
	tagged.tags = splitTags(tags)
	return tagged, err
}

func (w *reporting) addTaggedLinks() error {
	if !w.question.WithTags {
		return nil
	}
	const query = `
		SELECT t.tag, t.created_at, t.alias, l.tags
		FROM tagged t CROSS JOIN links l ON l.alias = t.alias
		WHERE (t.tag, t.created_at, t.alias) > (?, ?, ?)
		ORDER BY t.tag, t.created_at, t.alias
		LIMIT ?`
	for last := (taggedLink{}); ; {
		if err := w.awaitTurn(); err != nil {
			return err
		}
		rows, err := queryAll(w.reader, scanTaggedLink, query, last.tag, last.createdAt, last.key, reportedLinksAtOnce)
		if err != nil || len(rows) == 0 {
			return err
		}
		last = rows[len(rows)-1]

		// The index has a link once for each tag. It is counted for them all when its first comes up.
		rows = slices.DeleteFunc(rows, func(tagged taggedLink) bool { return tagged.tag != tagged.tags[0] || w.isOutside(tagged.key) })
		visits, err := w.visitsOf(lists.Convert(rows, func(tagged taggedLink) link.Key { return tagged.key }))
		if err != nil {
			return err
		}
		for _, tagged := range rows {
			w.builder.AddTags(tagged.tags, visits[tagged.key])
		}
	}
}
