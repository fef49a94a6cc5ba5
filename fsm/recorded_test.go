package fsm_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
)

// Each released version has a log in testdata that was recorded with it, and never changes. That has random commands by few
// users and about few aliases, so that they often meet. Each line has an entry, its result and the start of the database's
// checksum after it, all in hexadecimal.
//
// The commands of an undisturbed move are in the fixtures of package formattest instead.

const (
	releasedVersion = 2
	recordedEntries = 3001
	// rareEntries is how many of those recordRareCommands makes.
	rareEntries = 27
	// recordedDigits is how much of each checksum is kept.
	recordedDigits = 8
)

var recording = flag.Bool("record", false, "record the log of a version that has none yet")

func recordedLog(version int) string {
	return fmt.Sprintf("testdata/version%d.log.gz", version)
}

func TestReleasedCommandsKeepTheirEffectsAndResults(t *testing.T) {
	for version := 1; version <= releasedVersion; version++ {
		t.Run(fmt.Sprint("version", version), func(t *testing.T) { replayRecorded(t, version) })
	}
}

func replayRecorded(t *testing.T, version int) {
	file, err := os.Open(recordedLog(version))
	require.NoError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	r := openReplica(t, filepath.Join(t.TempDir(), "skiff.db"))
	defer r.close()

	lines := bufio.NewScanner(unzipped)
	for lines.Scan() {
		var entry, wantResult []byte
		var wantChecksum string
		_, err := fmt.Sscanf(lines.Text(), "%x %x %s", &entry, &wantResult, &wantChecksum)
		require.NoError(t, err)
		index := r.AppliedIndex() + 1

		needed, err := r.CheckEntry(entry)
		require.NoError(t, err, "entry %d", index)
		require.LessOrEqual(t, needed, version, "entry %d", index)
		// An older node stops at a field that it does not know, so a new field must leave no trace while it is not set.
		again, err := fsm.Reencode(entry)
		require.NoError(t, err)
		require.Equal(t, entry, again, "entry %d", index)

		results, err := r.Apply([]fsm.Entry{{Index: index, Data: entry}})
		require.NoError(t, err)
		require.Equal(t, wantResult, results[0], "entry %d", index)
		require.Equal(t, wantChecksum, r.checksum(t)[:len(wantChecksum)], "entry %d", index)
	}
	require.NoError(t, lines.Err())
	require.EqualValues(t, recordedEntries, r.AppliedIndex())
}

func TestRecordLog(t *testing.T) {
	if !*recording {
		t.Skip("a new version gets its log with: go test ./fsm -run RecordLog -record")
	}
	require.NoFileExists(t, recordedLog(fsm.Version), "a version's log never changes")
	r := openReplica(t, filepath.Join(t.TempDir(), "skiff.db"))
	defer r.close()

	var file bytes.Buffer
	zipped := gzip.NewWriter(&file)
	record := func(entry []byte) (result []byte) {
		results, err := r.Apply([]fsm.Entry{{Index: r.AppliedIndex() + 1, Data: entry}})
		require.NoError(t, err)
		_, err = fmt.Fprintf(zipped, "%x %x %s\n", entry, results[0], r.checksum(t)[:recordedDigits])
		require.NoError(t, err)
		return results[0]
	}

	record(encode(t, noSession, 0, fsm.Bootstrap{AdminKey: adminKey}))
	for seed := 0; r.AppliedIndex() < recordedEntries-rareEntries; seed++ {
		record(nextToRecord(t, r, seed))
	}
	recordRareCommands(t, r, record)
	require.EqualValues(t, recordedEntries, r.AppliedIndex())
	require.NoError(t, zipped.Close())
	require.NoError(t, os.WriteFile(recordedLog(fsm.Version), file.Bytes(), 0o600))
}

// nextToRecord gives the random commands their users again and again. Without that, most would soon be refused.
func nextToRecord(t *testing.T, r *replica, seed int) []byte {
	now := link.Time(seed) * second
	switch seed % 50 {
	case 0:
		return encode(t, noSession, now, fsm.RecoverKey{Hash: adminKey})
	case 1:
		return encode(t, noSession, now, fsm.AddUser{By: adminKey, User: frozen.User{Name: "ada", Role: account.Admin}})
	case 2:
		return encode(t, noSession, now, fsm.AddKey{By: adminKey, User: "ada", Key: frozen.Key{Hash: account.HashKey("ada")}})
	}
	draw := func(t *rapid.T) []byte {
		if seed%10 != 0 {
			return drawEntry(t, now, r)
		}
		burst := drawOrdinaryCreate(t, now)
		burst.MaxPending = 3
		return encode(t, noSession, now, burst)
	}
	return rapid.Custom(draw).Example(seed)
}
