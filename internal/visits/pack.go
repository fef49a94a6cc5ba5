package visits

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/pace"
	"github.com/skiff/skiff/internal/visits/stats"
)

const (
	// A command is full once it has commandBytes, which is half of an entry. Its last bucket may overshoot that, so
	// talliesPerBucket keeps a bucket of the longest aliases, referrers, UTM values and targets within the other half.
	commandBytes     = cluster.MaxEntryBytes / 2
	talliesPerBucket = 100

	// maxBacklog bounds the bytes of pending tallies. It is some minutes of the heaviest load.
	maxBacklog = 64 << 20

	// bucketBits splits aliases of letters and digits into about 200 ranges.
	bucketBits = 11
)

// bucketOf gives a link's domain, followed by the first bits of its alias. The links of one bucket lie close together
// in the database.
func bucketOf(key link.Key) int {
	domain, alias := key.Split()
	var start [2]byte
	copy(start[:], alias)
	firstBits := binary.BigEndian.Uint16(start[:]) >> (16 - bucketBits)
	return int(domain)<<bucketBits | int(firstBits)
}

// pack makes commands that each fit an entry.
func pack(tallies []stats.Tally, clusterVersion int) ([]fsm.Count, error) {
	encode := frozen.EncodeTallies
	if clusterVersion >= fsm.GroupedTalliesVersion {
		encode = frozen.EncodeGroupedTallies
	}
	buckets, err := encodeBuckets(tallies, encode)
	if err != nil {
		return nil, err
	}

	var commands []fsm.Count
	for len(buckets) > 0 {
		command := fsm.Count{MaxBacklog: maxBacklog}
		size := 0
		for len(buckets) > 0 && size < commandBytes {
			command.Buckets = append(command.Buckets, buckets[0])
			size += len(buckets[0].Tallies)
			buckets = buckets[1:]
		}
		commands = append(commands, command)
	}
	return commands, nil
}

// encodeBuckets gives the tallies in buckets, ordered by id. An id with many tallies gets several buckets.
func encodeBuckets(tallies []stats.Tally, encode func([]stats.Tally) ([]byte, error)) ([]fsm.Bucket, error) {
	var pacer pace.Pacer
	// Counting them first spares the garbage of growing each list.
	sizes := map[int]int{}
	for _, tally := range tallies {
		pacer.Yield()
		sizes[bucketOf(tally.Key)]++
	}
	byID := map[int][]stats.Tally{}
	for id, size := range sizes {
		byID[id] = make([]stats.Tally, 0, size)
	}
	for _, tally := range tallies {
		pacer.Yield()
		id := bucketOf(tally.Key)
		byID[id] = append(byID[id], tally)
	}

	var buckets []fsm.Bucket
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		for chunk := range slices.Chunk(byID[id], talliesPerBucket) {
			pacer.Yield()
			encoded, err := encode(chunk)
			if err != nil {
				return nil, err
			}
			buckets = append(buckets, fsm.Bucket{ID: id, Tallies: encoded})
		}
	}
	return buckets, nil
}
