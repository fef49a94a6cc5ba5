package usecase

import (
	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/link"
)

// EntryBudget is how much the links in one entry of the log may weigh. A weight is an upper bound of encoded bytes.
// The budget is low enough for one more link of the largest size to fit the log's limit.
const EntryBudget = cluster.MaxEntryBytes / 2

// The weights of a record's parts, besides the bytes of its texts.
const (
	// baseWeight is for the fields that every record has.
	baseWeight = 36
	// optionalWeight is for all the other fields, which the links of the plain port lack.
	optionalWeight = 108
	// routingWeight is for the fields of a link.Routing that its Size leaves out.
	routingWeight = 40
	userIDWeight  = 9
	// textHeaderWeight is for the length that comes before each text of a list.
	textHeaderWeight = 3
)

// CountForEntry gives how many of the first items go into one entry. The last of them may exceed the budget.
func CountForEntry[T any](items []T, weigh func(T) int) int {
	total := 0
	for i, item := range items {
		total += weigh(item)
		if total >= EntryBudget {
			return i + 1
		}
	}
	return len(items)
}

// WeighRecord gives at least the bytes that a record takes in an entry.
func WeighRecord(record link.Record) int {
	weight := baseWeight + len(record.Key()) + len(record.URL)

	hasOptionalFields := record.Owner != link.Nobody || record.Rules != nil || record.Title != "" ||
		record.Salt != "" || record.Strategy != "" || record.Visits > 0
	if hasOptionalFields {
		rules := record.RulesOrDefault()
		weight += optionalWeight + len(record.Title) + len(record.Salt)
		weight += len(rules.Password) + userIDWeight*len(rules.Allowed)
		if rules.HasRouting() {
			weight += routingWeight + rules.Size()
		}
	}
	for _, tag := range record.Tags {
		weight += WeighText(tag)
	}
	return weight
}

// WeighText gives at least the bytes that one text of a list takes in an entry.
func WeighText(text string) int {
	return textHeaderWeight + len(text)
}
