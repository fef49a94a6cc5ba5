package slot

import "math/bits"

// Set is some slots, with one bit for each. The zero Set is empty.
type Set [Count / 8]byte

// All gives the set of every slot.
func All() Set {
	var all Set
	for i := range all {
		all[i] = 0xff
	}
	return all
}

// Has reports whether the slot is in the set.
func (s *Set) Has(slot Slot) bool {
	return s[slot/8]&(1<<(slot%8)) != 0
}

// Add puts a slot into the set.
func (s *Set) Add(slot Slot) {
	s[slot/8] |= 1 << (slot % 8)
}

// Size counts the slots.
func (s Set) Size() int {
	size := 0
	for _, eight := range s {
		size += bits.OnesCount8(eight)
	}
	return size
}

// With gives the slots that are in either set.
func (s Set) With(other Set) Set {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

// Without gives the slots that are not in the other set.
func (s Set) Without(other Set) Set {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

// Includes reports whether the set has every slot of the other.
func (s Set) Includes(other Set) bool {
	return s.With(other) == s
}

// Overlaps reports whether the sets have a slot in common.
func (s Set) Overlaps(other Set) bool {
	return s.Without(other) != s
}

// Highest gives as many of the set's highest slots.
func (s Set) Highest(count int) Set {
	var highest Set
	for number := Count - 1; number >= 0 && count > 0; number-- {
		if s.Has(Slot(number)) {
			highest.Add(Slot(number))
			count--
		}
	}
	return highest
}

// CoverAllOnce reports whether each slot is in exactly one of the sets.
func CoverAllOnce(sets []Set) bool {
	var covered Set
	total := 0
	for _, set := range sets {
		covered = covered.With(set)
		total += set.Size()
	}
	return total == Count && covered == All()
}
