package timeline

import (
	"encoding/binary"
	"errors"

	"github.com/skiff/skiff/internal/link"
)

// A report may read tens of millions of counts. So they are not in CBOR, but in a form that is read without allocating, and
// in which a period can be skipped. It is stored, and never changes. Each number is a varint.
//
//	the size of the labels, in bytes
//	for each label:    its trait, the length of its name, its name
//	for each period:   its order, less that of the period before; its visits; its bots; the size of its counts, in bytes
//	                   for each count: the position of its label; its visits

var errDamaged = errors.New("a timeline of visits is damaged")

// Encode gives the bytes in which a timeline is stored. There is at least one.
func (t Timeline) Encode() []byte {
	var labels, periods, counts []byte
	positions := map[Label]int64{}
	var previousOrder int64
	for _, period := range t {
		counts = counts[:0]
		for _, count := range period.Counts {
			position, isKnown := positions[count.Label]
			if !isKnown {
				position = int64(len(positions))
				positions[count.Label] = position
				labels = binary.AppendVarint(labels, int64(count.Label.Trait))
				labels = appendSized(labels, []byte(count.Label.Name))
			}
			counts = binary.AppendVarint(counts, position)
			counts = binary.AppendVarint(counts, count.Visits)
		}

		periods = binary.AppendVarint(periods, period.order()-previousOrder)
		periods = binary.AppendVarint(periods, period.Visits)
		periods = binary.AppendVarint(periods, period.Bots)
		periods = appendSized(periods, counts)
		previousOrder = period.order()
	}
	return append(appendSized(nil, labels), periods...)
}

func appendSized(encoded, content []byte) []byte {
	encoded = binary.AppendVarint(encoded, int64(len(content)))
	return append(encoded, content...)
}

// Decode is the reverse of Encode.
func Decode(encoded []byte) (Timeline, error) {
	cursor := NewCursor(encoded)
	labels := cursor.Labels()

	var decoded Timeline
	for cursor.Next() {
		period := Period{Span: cursor.Span, Visits: cursor.Visits, Bots: cursor.Bots}
		if len(cursor.counts.rest) > 0 {
			const leastBytesPerCount = 2
			period.Counts = make([]Count, 0, len(cursor.counts.rest)/leastBytesPerCount)
		}
		for position, visits := range cursor.Counts {
			period.Counts = append(period.Counts, Count{Label: labels[position], Visits: visits})
		}
		decoded = append(decoded, period)
	}
	return decoded, cursor.Err()
}

// Cursor goes through the periods of an encoded timeline.
type Cursor struct {
	// These describe the period that Next has come to.
	Span   Span
	Visits int64
	Bots   int64

	labels     fields
	labelCount int64
	periods    fields
	order      int64
	counts     fields
}

// NewCursor stands before the first period.
func NewCursor(encoded []byte) Cursor {
	cursor := Cursor{periods: fields{rest: encoded}}
	cursor.labels.rest = cursor.periods.sized()
	return cursor
}

// Labels gives those that Counts refers to. It must be called once, before Counts is.
func (c *Cursor) Labels() []Label {
	// The names are all cut from this one copy.
	text := string(c.labels.rest)
	const usualBytesPerLabel = 8
	labels := make([]Label, 0, len(text)/usualBytesPerLabel)
	for len(c.labels.rest) > 0 {
		trait := Trait(c.labels.number())
		length := len(c.labels.sized())
		end := len(text) - len(c.labels.rest)
		labels = append(labels, Label{Trait: trait, Name: text[end-length : end]})
	}
	c.labelCount = int64(len(labels))
	return labels
}

// Next moves on, and reports whether there was another period.
func (c *Cursor) Next() bool {
	if len(c.periods.rest) == 0 {
		return false
	}
	c.order += c.periods.number()
	c.Span = Span{Start: link.Quarter(c.order >> 1), IsDay: c.order&1 == 0}
	c.Visits, c.Bots = c.periods.pair()
	c.counts.rest = c.periods.sized()
	return !c.periods.isDamaged
}

// Counts yields the period's counts, each as the position of its label and its visits.
func (c *Cursor) Counts(yield func(position int, visits int64) bool) {
	for len(c.counts.rest) > 0 {
		position, visits := c.counts.pair()
		if position < 0 || position >= c.labelCount {
			c.counts.giveUp()
			return
		}
		if !yield(int(position), visits) {
			return
		}
	}
}

// Err says whether anything that was read so far was damaged.
func (c *Cursor) Err() error {
	if c.labels.isDamaged || c.periods.isDamaged || c.counts.isDamaged {
		return errDamaged
	}
	return nil
}

// fields reads encoded values one after the other. After one that can't be read, there are none left.
type fields struct {
	rest      []byte
	isDamaged bool
}

func (f *fields) giveUp() {
	*f = fields{isDamaged: true}
}

func (f *fields) number() int64 {
	number, size := binary.Varint(f.rest)
	if size <= 0 {
		f.giveUp()
		return 0
	}
	f.rest = f.rest[size:]
	return number
}

// pair reads two numbers. Most are not negative and take one byte, or two for the first. Those are read without a loop.
func (f *fields) pair() (first, second int64) {
	// A varint has its sign in the lowest bit. Each byte has seven bits of it, and sets the highest one if another follows.
	const isNegative, isLonger = 0b0000_0001, 0b1000_0000
	data := f.rest
	if len(data) >= 2 && (data[0]|data[1])&(isNegative|isLonger) == 0 {
		f.rest = data[2:]
		return int64(data[0] >> 1), int64(data[1] >> 1)
	}
	if len(data) >= 3 && data[0]&(isNegative|isLonger) == isLonger && data[1] < isLonger && data[2]&(isNegative|isLonger) == 0 {
		f.rest = data[3:]
		return int64(data[0]&^isLonger)>>1 | int64(data[1])<<6, int64(data[2] >> 1)
	}
	return f.number(), f.number()
}

// sized reads what appendSized wrote.
func (f *fields) sized() []byte {
	size := f.number()
	if size < 0 || size > int64(len(f.rest)) {
		f.giveUp()
		return nil
	}
	content := f.rest[:size]
	f.rest = f.rest[size:]
	return content
}
