package backup

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/store/archive"
)

// Verify reads a backup once, and checks its checksums and all of each database in it. It holds one of those at a time
// in a scratch file, beside the path.
func Verify(ctx context.Context, backup io.Reader, databasePath string) error {
	unpacked, writer := io.Pipe()
	var unpacking sync.WaitGroup
	defer unpacking.Wait()
	defer unpacked.Close()
	unpacking.Go(func() { writer.CloseWithError(archive.Unpack(writer, backup)) })

	content := bufio.NewReader(unpacked)
	listed, err := readManifest(content)
	if err != nil {
		return err
	}
	if listed == nil {
		return store.CheckCopy(ctx, databasePath, func(file io.Writer) error {
			_, err := io.Copy(file, content)
			return err
		})
	}

	for _, holding := range listed.Shards {
		err := store.CheckCopy(ctx, databasePath, func(file io.Writer) error { return archive.Unpack(file, content) })
		if err != nil {
			return fmt.Errorf("the shard %s: %w", holding.Shard, err)
		}
	}
	// The checksum of the whole comes at its end.
	_, err = io.Copy(io.Discard, content)
	return err
}
