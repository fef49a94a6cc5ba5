package disksort

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFailedWriteIsReportedOnce(t *testing.T) {
	sorter := New(t.TempDir(), 8*runBufferBytes)
	defer sorter.Close()
	record := make([]byte, 3*runBufferBytes)
	require.NoError(t, sorter.Add(record))

	// A limit on the size of this process's files stands in for a full disk.
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: runBufferBytes, Max: usual.Max}))
	require.NoError(t, sorter.Add(record), "the first record is written in the background")
	err := sorter.Add(record)
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))

	require.ErrorIs(t, err, ErrDisk)
	require.Equal(t, 1, strings.Count(err.Error(), syscall.EFBIG.Error()), err)
	require.NotContains(t, err.Error(), "TMPDIR", "it did not choose this folder")
	require.ErrorIs(t, sorter.Each(func([]byte) error { return nil }), ErrDisk, "the rest must not pass for all")
}
