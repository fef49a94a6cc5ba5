// Package archive frames a database file so that damage or a missing end is always noticed. An archive has, in order:
//
//   - the line "skiff archive 1\n"
//   - the file's size, as 8 bytes, big-endian
//   - the file
//   - the file's SHA-256
package archive

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"strings"
)

const (
	// magicPrefix begins an archive of any version, and magic begins one of this version.
	magicPrefix = "skiff archive "
	magic       = magicPrefix + "1\n"
	sizeBytes   = 8
	headerBytes = len(magic) + sizeBytes
)

// ErrDamaged is wrapped by every refusal of an archive.
var ErrDamaged = errors.New("not a whole Skiff backup")

// Pack reads the file as an archive, and takes over closing it.
func Pack(file *os.File) (io.ReadCloser, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return PackStream(file, info.Size()), nil
}

// PackStream is Pack for content of a known size.
func PackStream(file io.ReadCloser, size int64) io.ReadCloser {
	header := binary.BigEndian.AppendUint64([]byte(magic), uint64(size))
	sum := sha256.New()
	content := io.TeeReader(file, sum)
	whole := io.MultiReader(bytes.NewReader(header), content, &trailer{sum: sum})
	return readCloser{Reader: whole, Closer: file}
}

type readCloser struct {
	io.Reader
	io.Closer
}

// trailer gives the bytes of a hash. It takes them at its first Read, by when the whole file has gone through the hash.
type trailer struct {
	sum    hash.Hash
	unread io.Reader
}

func (t *trailer) Read(p []byte) (int, error) {
	if t.unread == nil {
		t.unread = bytes.NewReader(t.sum.Sum(nil))
	}
	return t.unread.Read(p)
}

// Unpack writes out the file in an archive, and reads nothing past the archive's end. After an error, what was written
// must not be used.
func Unpack(to io.Writer, from io.Reader) error {
	size, err := readHeader(from)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if _, err := io.CopyN(io.MultiWriter(to, sum), from, size); err != nil {
		return explainEnd(err)
	}

	var statedSum [sha256.Size]byte
	if _, err := io.ReadFull(from, statedSum[:]); err != nil {
		return explainEnd(err)
	}
	if !bytes.Equal(statedSum[:], sum.Sum(nil)) {
		return fmt.Errorf("%w: its checksum does not match, so it is damaged", ErrDamaged)
	}
	return nil
}

// PeekSize gives the size of the whole archive that is about to be read, and takes nothing of it.
func PeekSize(from *bufio.Reader) (int64, error) {
	header, err := from.Peek(headerBytes)
	if err != nil {
		return 0, explainEnd(err)
	}
	size, err := readHeader(bytes.NewReader(header))
	return int64(headerBytes) + size + sha256.Size, err
}

// SkipHeader takes the start of an archive that is known to be whole, so that its file can be read in place.
func SkipHeader(from io.Reader) error {
	_, err := readHeader(from)
	return err
}

// readHeader gives the size of the file that follows.
func readHeader(from io.Reader) (int64, error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return 0, explainEnd(err)
	}
	firstLine := string(header[:len(magic)])
	size := int64(binary.BigEndian.Uint64(header[len(magic):]))

	if firstLine != magic && strings.HasPrefix(firstLine, magicPrefix) {
		return 0, fmt.Errorf("%w: it is damaged, or a newer version of Skiff wrote it", ErrDamaged)
	}
	if firstLine != magic || size < 0 {
		return 0, fmt.Errorf("%w: it does not begin like one", ErrDamaged)
	}
	return size, nil
}

// explainEnd turns an early end of the input into ErrDamaged, and leaves any other error as it is.
func explainEnd(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: it is cut off", ErrDamaged)
	}
	return err
}
