package health

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestANodeIsOnlyCurrentOnceItHasWhatWasAppliedWhileItWasOutOfTouch(t *testing.T) {
	var c currency
	start := time.Now()
	at := func(milliseconds int) time.Time { return start.Add(time.Duration(milliseconds) * time.Millisecond) }
	assert.False(t, c.holds(at(0), 5), "no leader has been heard")

	c.vouch(at(0), 5)
	c.vouch(at(100), 9)
	assert.True(t, c.holds(at(150), 5), "edits wait for it, so the usual lag does no harm")
	assert.False(t, c.holds(at(900), 9), "the leader may have stopped waiting")

	c.vouch(at(1000), 20)
	assert.False(t, c.holds(at(1050), 19))
	assert.True(t, c.holds(at(1050), 20))

	c.lapse()
	c.vouch(at(1100), 30)
	assert.False(t, c.holds(at(1150), 29))
}

func TestANodeThatAnEditPassedOverIsNotCurrentUntilItHasTheEdit(t *testing.T) {
	var c currency
	start := time.Now()
	c.vouch(start, 5)
	c.noteMissed(7, start)

	assert.False(t, c.holds(start, 6))
	assert.True(t, c.holds(start, 7))

	assert.True(t, c.hasJustMissed(start, 6))
	assert.False(t, c.hasJustMissed(start, 7))
	assert.False(t, c.hasJustMissed(start.Add(time.Second), 6), "the leader may be gone since, and a lone node serves what it has")
}
