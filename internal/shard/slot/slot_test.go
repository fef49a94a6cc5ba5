package slot_test

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/slot"
)

// If either of these two fails, stored links would be looked for in the wrong shard.
func TestSlotsNeverChange(t *testing.T) {
	for key, want := range map[link.Key]slot.Slot{
		"GCzO2z": 3695, "gczo2z": 3695, "on-call": 2476, "/7/OnCall/today": 2476, "Straße": 1982, "ΟΔΟΣ": 3107, "🙂": 2457,
	} {
		assert.Equal(t, want, slot.Of(key), key)
	}
}

func TestNoCharacterChangesItsPartInASlot(t *testing.T) {
	sum := sha256.New()
	for character := range rune(unicode.MaxRune + 1) {
		_, _ = fmt.Fprint(sum, slot.OfAlias("a"+string(character)), " ")
	}
	assert.Equal(t, "8a5525cd103fd26a", fmt.Sprintf("%.8x", sum.Sum(nil)))
}

func TestAliasesSpreadEvenly(t *testing.T) {
	const links, shards = 200_000, 5
	for name, aliasOf := range map[string]func(int) string{
		"hash":     func(i int) string { return link.HashAlias(fmt.Sprint(i), 0) },
		"numbered": func(i int) string { return fmt.Sprint("sale-", i) },
	} {
		var counts [shards]int
		for i := range links {
			counts[int(slot.OfAlias(aliasOf(i)))*shards/slot.Count]++
		}
		for _, count := range counts {
			assert.InEpsilon(t, links/shards, count, 0.03, name)
		}
	}
}

// askedKeys notes what a search looks up, and finds nothing.
type askedKeys []link.Key

func (a *askedKeys) Link(key link.Key) (link.Link, bool, error) {
	*a = append(*a, key)
	return link.Link{}, false, nil
}

func (a *askedKeys) LooseLink(key link.Key) (link.Link, bool, error) { return a.Link(key) }

func FuzzAllThatAPathMayStandForIsInOneSlot(f *testing.F) {
	for _, path := range []string{"On-Call/x/y.", "a+", "O/Hah", "/lead/ing", "cafe\u0301).", "--/a", "ǅ\u200d!/", "Σς\xff"} {
		f.Add(path)
	}
	loose := domain.Domain{ID: 7, Host: "go", Settings: domain.Settings{LooseAliases: true, FallBack: true}}
	domains := domain.NewSet([]domain.Domain{loose})

	f.Fuzz(func(t *testing.T, path string) {
		var asked askedKeys
		_, err := domains.Find(&asked, "go", path, 0)
		require.NoError(t, err)
		for _, key := range asked {
			require.Equal(t, slot.OfAlias(link.StoredAlias(path)), slot.Of(key), "%q", key)
		}
	})
}
