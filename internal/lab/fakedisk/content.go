package fakedisk

import (
	"bytes"
	"maps"
	"slices"
)

// sectorBytes is the most that a disk writes whole or not at all.
const sectorBytes = 512

// content is one file's bytes, and what it takes to undo the writes since its last sync.
type content struct {
	bytes []byte
	// syncedSize is the size at the last sync.
	syncedSize int
	// syncedSectors has, for each sector that has changed since, what it held then.
	syncedSectors map[int][]byte
}

func newContent(synced []byte) *content {
	c := &content{bytes: synced}
	c.sync()
	return c
}

func (c *content) sync() {
	c.syncedSize = len(c.bytes)
	c.syncedSectors = map[int][]byte{}
}

// remember must come before the bytes from start to end are changed.
func (c *content) remember(start, end int) {
	for sector := start / sectorBytes; sector*sectorBytes < end; sector++ {
		if _, isKnown := c.syncedSectors[sector]; isKnown {
			continue
		}
		before := make([]byte, sectorBytes)
		copy(before, c.bytes[min(sector*sectorBytes, len(c.bytes)):])
		c.syncedSectors[sector] = before
	}
}

func (c *content) write(data []byte, offset int) {
	end := offset + len(data)
	c.remember(offset, end)
	c.bytes = resized(c.bytes, max(end, len(c.bytes)))
	copy(c.bytes[offset:], data)
}

func (c *content) truncate(size int) {
	c.remember(size, len(c.bytes))
	c.bytes = resized(c.bytes, size)
}

// resized fills what it adds with zeros.
func resized(data []byte, size int) []byte {
	if size <= len(data) {
		return data[:size]
	}
	return append(data, make([]byte, size-len(data))...)
}

// afterCut gives what the file holds after a power cut. Survives is asked once for its size, and once for each changed sector.
func (c *content) afterCut(survives func() bool) []byte {
	size := c.syncedSize
	if survives() {
		size = len(c.bytes)
	}
	left := resized(bytes.Clone(c.bytes), size)
	for _, sector := range slices.Sorted(maps.Keys(c.syncedSectors)) {
		start := sector * sectorBytes
		// If a truncation is lost, the bytes that it removed come back.
		isCutOff := start+sectorBytes > len(c.bytes) && size > len(c.bytes)
		if start < size && (isCutOff || !survives()) {
			copy(left[start:], c.syncedSectors[sector])
		}
	}
	return left
}
