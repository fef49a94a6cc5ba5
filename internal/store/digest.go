package store

import (
	"context"
	"fmt"
	"math"

	"github.com/cespare/xxhash/v2"
	"github.com/fxamacker/cbor/v2"

	"github.com/skiff/skiff/internal/statemachine"
	"github.com/skiff/skiff/internal/support/pace"
)

// digestPosition is how far a comparison of replicas has come. Its zero value is the start.
type digestPosition struct {
	Tree  string  `cbor:"1,keyasint"`
	After treeKey `cbor:"2,keyasint"`
}

// positionDecoding takes any key that SQLite may hold. Making it can only fail for options that don't exist.
var positionDecoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()

// digester sums up rows, whatever pages they lie on. Nodes of different releases compare their digests, so the bytes that
// are hashed must never change.
type digester struct {
	reader Reader
	sum    *xxhash.Digest
	// left is the weight of the rows that may still be read.
	left    int
	content []byte
	pacer   pace.Pacer
}

// digest sums up a part of the database, as statemachine.Inspection describes. The reader must see one state throughout.
func (r Reader) digest(ctx context.Context, part statemachine.Part) (statemachine.Digest, error) {
	var position digestPosition
	if part.From != nil {
		if err := positionDecoding.Unmarshal(part.From, &position); err != nil {
			return statemachine.Digest{}, fmt.Errorf("decode position: %w", err)
		}
	}
	d := digester{reader: r, sum: xxhash.New(), left: part.Rows * rowWeight}
	if part.Rows == statemachine.AllRows {
		d.left = math.MaxInt
	}

	for {
		next, exists, err := r.firstTreeFrom(position.Tree)
		if err != nil {
			return statemachine.Digest{}, err
		}
		if !exists {
			return statemachine.Digest{Sum: d.sum.Sum64()}, nil
		}
		if next.name != position.Tree {
			position.After = nil
		}
		last, err := d.addRows(ctx, &next, position.After)
		if err != nil {
			return statemachine.Digest{}, err
		}
		if last != nil {
			encoded, err := cbor.Marshal(digestPosition{Tree: next.name, After: last})
			return statemachine.Digest{Sum: d.sum.Sum64(), Next: encoded}, err
		}
		position = digestPosition{Tree: next.nameAfter()}
	}
}

// addRows gives the key of the last row that it has added, or nil if it has reached the tree's end.
func (d *digester) addRows(ctx context.Context, t *tree, after treeKey) (treeKey, error) {
	// A hash accepts every write. The query has the names of the tree and of its columns.
	_, _ = d.sum.WriteString(t.query(true))
	covered := d.reader.coverage()
	return d.reader.eachRowAfter(t, after, func(values driverRow) (bool, error) {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		if err := t.verify(values, covered); err != nil {
			return false, err
		}
		d.content = appendValues(d.content[:0], values)
		_, _ = d.sum.Write(d.content)
		d.left -= weightOf(values)
		d.pacer.Yield()
		return d.left <= 0, nil
	})
}

// appendValues puts a letter for its type before each value.
func appendValues(content []byte, values driverRow) []byte {
	for _, value := range values {
		switch typed := value.(type) {
		case int64:
			content = appendInteger(append(content, 'i'), typed)
		case float64:
			content = appendInteger(append(content, 'r'), int64(math.Float64bits(typed)))
		case string:
			content = appendText(append(content, 't'), typed)
		case []byte:
			content = appendText(append(content, 'b'), typed)
		default:
			content = append(content, 'n')
		}
	}
	return content
}
