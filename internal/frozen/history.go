package frozen

import (
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
)

// FromOptionalRecord is FromRecord, and gives nil for nil.
func FromOptionalRecord(record *link.Record) *Record {
	if record == nil {
		return nil
	}
	return new(FromRecord(*record))
}

// ToOptionalRecord is the reverse of FromOptionalRecord.
func ToOptionalRecord(record *Record) *link.Record {
	if record == nil {
		return nil
	}
	return new(record.ToRecord())
}

// PastChange is a history.Change.
type PastChange struct {
	Key           link.Key       `cbor:"1,keyasint"`
	Number        int64          `cbor:"2,keyasint"`
	LinkCreatedAt link.Time      `cbor:"3,keyasint"`
	Time          link.Time      `cbor:"4,keyasint"`
	User          string         `cbor:"5,keyasint,omitempty"`
	Bulk          history.BulkID `cbor:"6,keyasint,omitempty"`
	Action        history.Action `cbor:"7,keyasint"`
	Before        *Record        `cbor:"8,keyasint,omitempty"`
	After         *Record        `cbor:"9,keyasint,omitempty"`
}

// FromPastChange gives the form in which a change of the history is sent.
func FromPastChange(change history.Change) PastChange {
	return PastChange{
		Key:           change.Key,
		Number:        change.Number,
		LinkCreatedAt: change.LinkCreatedAt,
		Time:          change.Time,
		User:          change.User,
		Bulk:          change.Bulk,
		Action:        change.Action,
		Before:        FromOptionalRecord(change.Before),
		After:         FromOptionalRecord(change.After),
	}
}

// ToChange is the reverse of FromPastChange.
func (c PastChange) ToChange() history.Change {
	return history.Change{
		Key:           c.Key,
		Number:        c.Number,
		LinkCreatedAt: c.LinkCreatedAt,
		Time:          c.Time,
		Author:        history.Author{User: c.User, Bulk: c.Bulk},
		Action:        c.Action,
		Before:        ToOptionalRecord(c.Before),
		After:         ToOptionalRecord(c.After),
	}
}

// Difference is a history.Difference.
type Difference struct {
	Field  string `cbor:"1,keyasint"`
	Before string `cbor:"2,keyasint,omitempty"`
	After  string `cbor:"3,keyasint,omitempty"`
}

// DayCount is a stats.DayCount.
type DayCount struct {
	Day    link.Day `cbor:"1,keyasint"`
	Visits int64    `cbor:"2,keyasint"`
}

// KeptVisits is all the statistics of a link in the bin.
type KeptVisits struct {
	Visits  int64    `cbor:"1,keyasint,omitempty"`
	Bots    int64    `cbor:"2,keyasint,omitempty"`
	Sources *Sources `cbor:"3,keyasint,omitempty"`
	// Timeline has the newest visits, as package timeline encodes them.
	Timeline  []byte   `cbor:"4,keyasint,omitempty"`
	LatestDay link.Day `cbor:"5,keyasint,omitempty"`
}
