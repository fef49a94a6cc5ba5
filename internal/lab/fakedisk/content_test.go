package fakedisk

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
)

func sectors(letters string) []byte {
	var all []byte
	for _, letter := range []byte(letters) {
		all = append(all, bytes.Repeat([]byte{letter}, sectorBytes)...)
	}
	return all
}

// answers gives these answers in turn.
func answers(survivals ...bool) func() bool {
	return func() bool {
		next := survivals[0]
		survivals = survivals[1:]
		return next
	}
}

func TestACutKeepsWhatWasSyncedAndMayTearTheRest(t *testing.T) {
	file := newContent(sectors("ab"))
	file.write(sectors("c"), 0)
	file.sync()
	file.write(sectors("xyz"), sectorBytes)

	assert.Equal(t, sectors("cb"), file.afterCut(func() bool { return false }))
	assert.Equal(t, sectors("cxyz"), file.afterCut(func() bool { return true }))
	assert.Equal(t, sectors("cb\x00z"), file.afterCut(answers(true, false, false, true)))
}

func TestACutMayUndoATruncation(t *testing.T) {
	file := newContent(sectors("abc"))
	file.truncate(sectorBytes)
	assert.Equal(t, sectors("abc"), file.afterCut(answers(false)))
	assert.Equal(t, sectors("a"), file.afterCut(answers(true)))
}
