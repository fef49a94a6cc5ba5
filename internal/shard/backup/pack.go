package backup

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/store/archive"
)

// Copy is one shard's database, and what the shard held when that was copied.
type Copy struct {
	Holding *directory.Holding
	Archive io.ReadCloser
}

// Copies has that of main first. No step of a move may have been taken between any two of them.
type Copies []Copy

// Close closes all the archives.
func (cs Copies) Close() error {
	var failures []error
	for _, c := range cs {
		failures = append(failures, c.Archive.Close())
	}
	return errors.Join(failures...)
}

// Pack gives the backup, which takes over closing the archives.
func (cs Copies) Pack() (io.ReadCloser, error) {
	listed := manifest{Family: rand.Text()}
	for _, c := range cs {
		if c.Holding == nil {
			return nil, cluster.ErrBehind
		}
		listed.Shards = append(listed.Shards, *c.Holding)
	}
	if !listed.isWhole() {
		return nil, errMoved
	}
	start, err := listed.encode()
	if err != nil {
		return nil, err
	}

	readers := []io.Reader{bytes.NewReader(start)}
	total := int64(len(start))
	for _, c := range cs {
		buffered := bufio.NewReader(c.Archive)
		size, err := archive.PeekSize(buffered)
		if err != nil {
			return nil, err
		}
		readers = append(readers, &wholeArchive{from: buffered, left: size})
		total += size
	}

	content := struct {
		io.Reader
		io.Closer
	}{Reader: io.MultiReader(readers...), Closer: cs}
	return archive.PackStream(content, total), nil
}

// wholeArchive fails if a shard's copy ends early. The backup then breaks off, and never gets its checksum.
type wholeArchive struct {
	from io.Reader
	left int64
}

func (a *wholeArchive) Read(p []byte) (int, error) {
	if a.left == 0 {
		return 0, io.EOF
	}
	n, err := a.from.Read(p[:min(int64(len(p)), a.left)])
	a.left -= int64(n)
	if errors.Is(err, io.EOF) && a.left > 0 {
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}
