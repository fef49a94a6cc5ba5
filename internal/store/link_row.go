package store

import (
	"database/sql"
	"fmt"
	"math"

	"github.com/fxamacker/cbor/v2"

	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
)

// linkRow is a link as its row has it, but for the two columns that only housekeeping reads.
//
// A redirect does not read the details, so the checksum has two halves. The lower covers all that is in a link.Link, and
// the upper covers the details. That is 0 for a link without any, whose checksum so takes only four bytes.
type linkRow struct {
	key       string
	url       string
	createdAt int64
	// expiresAt is link.Never for NULL.
	expiresAt int64
	owner     int64
	rules     []byte
	details   linkDetails
	checksum  sql.NullInt64
}

// linkDetails are empty for NULL.
type linkDetails struct {
	title, tags, strategy, salt string
}

// usualRowBytes is room enough to sum up most links without an allocation.
const usualRowBytes = 256

func (l *linkRow) lowerHalf() int64 {
	content := make([]byte, 0, usualRowBytes)
	content = appendText(content, l.key)
	content = appendText(content, l.url)
	content = appendInteger(content, l.createdAt)
	content = appendInteger(content, l.expiresAt)
	content = appendInteger(content, l.owner)
	content = appendText(content, l.rules)
	return sumOf(content)
}

func (l *linkRow) upperHalf() int64 {
	if l.details == (linkDetails{}) {
		return 0
	}
	content := make([]byte, 0, usualRowBytes)
	content = appendText(content, l.details.title)
	content = appendText(content, l.details.tags)
	content = appendText(content, l.details.strategy)
	content = appendText(content, l.details.salt)
	return sumOf(content)
}

func (l *linkRow) rightChecksum() int64 {
	return l.upperHalf()<<32 | l.lowerHalf()
}

// verify passes a row that has no checksum. See coverage for when that may be.
func (l *linkRow) verify() error {
	if l.checksum.Valid && l.checksum.Int64 != l.rightChecksum() {
		return l.mismatch()
	}
	return nil
}

// verifyWithoutDetails is verify for a row whose details have not been read.
func (l *linkRow) verifyWithoutDetails() error {
	if l.checksum.Valid && l.checksum.Int64&math.MaxUint32 != l.lowerHalf() {
		return l.mismatch()
	}
	return nil
}

func (l *linkRow) mismatch() error {
	return damage.Found("the link %.200q fails its checksum", l.key)
}

func rowOf(record link.Record) (linkRow, error) {
	rules, err := encodeRules(record.Rules)
	if err != nil {
		return linkRow{}, err
	}
	return linkRow{
		key:       string(record.Key()),
		url:       record.URL,
		createdAt: int64(record.CreatedAt),
		expiresAt: int64(record.ExpiresAt),
		owner:     int64(record.Owner),
		rules:     rules,
		details: linkDetails{
			title:    record.Title,
			tags:     joinTags(record.Tags),
			strategy: string(record.Strategy),
			salt:     record.Salt,
		},
	}, nil
}

// encodeRules gives nil for the default rules.
func encodeRules(rules *link.Rules) ([]byte, error) {
	stored := frozen.FromRules(rules)
	if stored == nil {
		return nil, nil
	}
	encoded, err := cbor.Marshal(stored)
	if err != nil {
		return nil, fmt.Errorf("encode rules: %w", err)
	}
	return encoded, nil
}

func (l *linkRow) toLink() (link.Link, error) {
	found := link.Link{
		URL:       l.url,
		CreatedAt: link.Time(l.createdAt),
		ExpiresAt: link.Time(l.expiresAt),
		Owner:     link.UserID(l.owner),
	}
	found.Domain, found.Alias = link.Key(l.key).Split()
	if l.rules == nil {
		return found, nil
	}
	var rules *frozen.Rules
	if err := cbor.Unmarshal(l.rules, &rules); err != nil {
		return link.Link{}, damage.Found("the rules of the link %.200q can't be read: %v", l.key, err)
	}
	found.Rules = rules.ToRules()
	return found, nil
}

// verifyWholeLink takes a row with all the columns of the table links, in their order.
func verifyWholeLink(r row, covered coverage) error {
	if covered == noLinkCovered {
		return nil
	}
	var stored linkRow
	var expiresAt, removeAt, owner sql.NullInt64
	var isDisplaced bool
	var title, tags, strategy, salt sql.NullString
	err := r.Scan(&stored.key, &stored.createdAt, &expiresAt, &removeAt, &isDisplaced, &owner, &stored.rules,
		&title, &tags, &strategy, &salt, &stored.url, &stored.checksum)
	if err != nil {
		return damage.Found("the link %.200q can't be read: %v", stored.key, err)
	}

	stored.expiresAt = int64(link.Never)
	if expiresAt.Valid {
		stored.expiresAt = expiresAt.Int64
	}
	stored.owner = owner.Int64
	stored.details = linkDetails{title: title.String, tags: tags.String, strategy: strategy.String, salt: salt.String}
	if covered == allLinksCovered && !stored.checksum.Valid {
		return stored.mismatch()
	}
	return stored.verify()
}
