package witness

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAMajorityOutvotes(t *testing.T) {
	cases := []struct {
		sums      []uint64
		outvoted  int
		isDecided bool
	}{
		{sums: []uint64{1}, isDecided: true},
		{sums: []uint64{1, 1}, isDecided: true},
		{sums: []uint64{1, 2}},
		{sums: []uint64{2, 1, 1}, outvoted: 1, isDecided: true},
		{sums: []uint64{1, 2, 3}},
		{sums: []uint64{1, 1, 2, 2}},
		{sums: []uint64{1, 1, 2, 3}},
		{sums: []uint64{1, 3, 1, 2, 1}, outvoted: 2, isDecided: true},
	}
	for _, c := range cases {
		var ballots []ballot
		for _, sum := range c.sums {
			ballots = append(ballots, ballot{sum: sum})
		}
		_, outvoted, isDecided := count(ballots)
		assert.Equal(t, c.isDecided, isDecided, c.sums)
		if isDecided {
			assert.Len(t, outvoted, c.outvoted, c.sums)
		}
	}
}

func TestAnEchoAddsNoVoteAndCanBeOutvoted(t *testing.T) {
	_, _, isDecided := count([]ballot{{sum: 1}, {sum: 1, isEcho: true}, {sum: 2}})
	assert.False(t, isDecided)
	_, _, isDecided = count([]ballot{{sum: 1}, {sum: 2, isEcho: true}})
	assert.False(t, isDecided)
	_, outvoted, _ := count([]ballot{{sum: 1}, {sum: 2, isEcho: true}, {sum: 1}})
	assert.Equal(t, []ballot{{sum: 2, isEcho: true}}, outvoted)
}
