package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"slices"
	"syscall"
)

// bbolt trusts its file. On a damaged one it panics in goroutines of its own, where nothing can recover, or silently goes back
// to the transaction before the last. So the structure of the file is checked here before bbolt sees it.
//
// The file begins with two meta pages, which the transactions write by turns. Every other page in use is a branch or a leaf of
// a tree. Its header is followed by its elements, and then by their keys and values, with no gaps.

// These are the sizes and places of version 2 of bbolt's format.
const (
	pageHeaderBytes = 16
	elementBytes    = 16
	branchFlag      = 0x01
	leafFlag        = 0x02
	// A leaf's element with this flag holds a bucket: the id of its root page, a counter, and then, if that id is 0, the page itself.
	bucketFlag        = 0x01
	bucketHeaderBytes = 16
)

type pageHeader struct {
	ID    uint64
	Flags uint16
	Count uint16
	// Overflow is how many pages follow this one as part of it.
	Overflow uint32
}

type metaPage struct {
	Header                          pageHeader
	Magic, Version, PageSize, Flags uint32
	Root, Sequence, FreeList        uint64
	// Pages is one more than the highest id in use.
	Pages       uint64
	Transaction uint64
	// Checksum covers all between the header and itself.
	Checksum uint64
}

// element is one key of a page. It has a child in a branch, and a value in a leaf.
type element struct {
	key      []byte
	child    uint64
	value    []byte
	isBucket bool
}

// pageWalk goes through all the trees of a file.
type pageWalk struct {
	file *os.File
	meta metaPage
	seen map[uint64]bool
	// visit gets each key that has a value, in order.
	visit func(bucket string, key []byte) error
}

// malformedError is a fault of the file's content, as opposed to a failure to read it.
type malformedError struct{ error }

func malformed(format string, args ...any) error {
	return malformedError{fmt.Errorf(format, args...)}
}

// walkPages checks the structure of a bbolt file that is not open.
func walkPages(file *os.File, visit func(bucket string, key []byte) error) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	meta, err := readNewestMeta(file)
	if err != nil {
		return err
	}
	if needed := int64(meta.Pages) * int64(meta.PageSize); info.Size() < needed {
		return malformed("it is cut off at %d of %d bytes", info.Size(), needed)
	}
	w := pageWalk{file: file, meta: meta, seen: map[uint64]bool{}, visit: visit}
	return w.walkPage("", meta.Root, keyRange{})
}

// readNewestMeta wants both meta pages sound. Each lies within one sector, so a power cut tears neither. If one is damaged,
// nobody can say whether it was the newer.
func readNewestMeta(file *os.File) (metaPage, error) {
	first, err := readMeta(file, 0)
	if err != nil {
		return metaPage{}, err
	}
	second, err := readMeta(file, int64(first.PageSize))
	if err != nil {
		return metaPage{}, err
	}
	if second.Transaction > first.Transaction {
		return second, nil
	}
	return first, nil
}

func readMeta(file *os.File, offset int64) (metaPage, error) {
	var meta metaPage
	content := make([]byte, binary.Size(meta))
	if err := readAt(file, content, offset); err != nil {
		return metaPage{}, err
	}
	if _, err := binary.Decode(content, binary.NativeEndian, &meta); err != nil {
		return metaPage{}, err
	}
	sum := fnv.New64a()
	_, _ = sum.Write(content[pageHeaderBytes : len(content)-binary.Size(meta.Checksum)]) // A hash accepts every write.
	if sum.Sum64() != meta.Checksum {
		return metaPage{}, malformed("the meta page at byte %d fails its checksum", offset)
	}
	return meta, nil
}

func readAt(file *os.File, into []byte, offset int64) error {
	_, err := file.ReadAt(into, offset)
	if errors.Is(err, io.EOF) {
		return malformed("it is cut off before byte %d", offset+int64(len(into)))
	}
	if errors.Is(err, syscall.EIO) {
		return malformed("the disk can't read it at byte %d", offset)
	}
	return err
}

// keyRange has the keys that a page may hold: from the least, and below the limit. Nil is no bound.
type keyRange struct {
	least, limit []byte
}

func (r keyRange) has(key []byte) bool {
	return bytes.Compare(key, r.least) >= 0 && (r.limit == nil || bytes.Compare(key, r.limit) < 0)
}

func (w *pageWalk) walkPage(bucket string, id uint64, keys keyRange) error {
	page, err := w.readPage(id)
	if err != nil {
		return err
	}
	return w.walkContent(bucket, page, keys)
}

// readPage gives a page with those that are part of it. No page may be read twice, which also ends any loop.
func (w *pageWalk) readPage(id uint64) ([]byte, error) {
	const metaPages = 2
	if id < metaPages || id >= w.meta.Pages {
		return nil, malformed("it refers to page %d, and has %d", id, w.meta.Pages)
	}
	size := uint64(w.meta.PageSize)
	page := make([]byte, size)
	if err := readAt(w.file, page, int64(id*size)); err != nil {
		return nil, err
	}
	header, err := headerOf(page)
	if err != nil {
		return nil, err
	}
	last := id + uint64(header.Overflow)
	if header.ID != id || last >= w.meta.Pages {
		return nil, malformed("page %d has a wrong header", id)
	}
	for part := id; part <= last; part++ {
		if w.seen[part] {
			return nil, malformed("page %d is used twice", part)
		}
		w.seen[part] = true
	}

	overflow := make([]byte, uint64(header.Overflow)*size)
	if err := readAt(w.file, overflow, int64((id+1)*size)); err != nil {
		return nil, err
	}
	return append(page, overflow...), nil
}

func headerOf(page []byte) (pageHeader, error) {
	var header pageHeader
	if _, err := binary.Decode(page, binary.NativeEndian, &header); err != nil {
		return pageHeader{}, malformed("a page is too short for its header")
	}
	return header, nil
}

func (w *pageWalk) walkContent(bucket string, page []byte, keys keyRange) error {
	header, err := headerOf(page)
	if err != nil {
		return err
	}
	elements, isSound := elementsOf(header, page)
	if !isSound {
		return malformed("page %d is malformed", header.ID)
	}

	for i, e := range elements {
		within := keyRange{least: e.key, limit: keys.limit}
		if i+1 < len(elements) {
			within.limit = elements[i+1].key
		}
		if !keys.has(e.key) || !within.has(e.key) {
			return malformed("the keys of page %d are out of order", header.ID)
		}

		switch {
		case header.Flags == branchFlag:
			err = w.walkPage(bucket, e.child, within)
		case e.isBucket && bucket == "":
			err = w.walkBucket(e)
		case e.isBucket:
			err = malformed("page %d has a bucket within a bucket", header.ID)
		default:
			err = w.visit(bucket, e.key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *pageWalk) walkBucket(e element) error {
	name := string(e.key)
	if len(e.value) < bucketHeaderBytes || !slices.Contains([]string{entriesBucket, valuesBucket}, name) {
		return malformed("the bucket %.20q is malformed", name)
	}
	root := binary.NativeEndian.Uint64(e.value)
	if root == 0 {
		return w.walkContent(name, e.value[bucketHeaderBytes:], keyRange{})
	}
	return w.walkPage(name, root, keyRange{})
}

// elementsOf requires each key to begin where the one before it ends. So a wrong count or length can't hide any.
func elementsOf(header pageHeader, page []byte) (elements []element, isSound bool) {
	count := int(header.Count)
	next := pageHeaderBytes + count*elementBytes
	isLeaf := header.Flags == leafFlag
	isBranch := header.Flags == branchFlag && count > 0
	if next > len(page) || (!isLeaf && !isBranch) {
		return nil, false
	}
	if count == 0 {
		// No first key shows whether that count is right. But bbolt leaves the rest of an empty page blank.
		rest := bytes.TrimRight(page[pageHeaderBytes:], "\x00")
		return nil, len(rest) == 0
	}

	for i := range count {
		start := pageHeaderBytes + i*elementBytes
		place := placeOf(page[start:], isLeaf)
		e := element{child: place.child, isBucket: place.isBucket}

		keyEnd := next + place.keyBytes
		valueEnd := keyEnd + place.valueBytes
		if start+place.distance != next || place.keyBytes == 0 || valueEnd > len(page) {
			return nil, false
		}
		e.key = page[next:keyEnd]
		e.value = page[keyEnd:valueEnd]
		elements = append(elements, e)
		next = valueEnd
	}
	return elements, true
}

// place is an element as it is stored. Its key lies distance bytes after its start, and its value follows the key.
type place struct {
	distance, keyBytes, valueBytes int
	child                          uint64
	isBucket                       bool
}

// placeOf needs elementBytes, so decoding can't fail.
func placeOf(stored []byte, isLeaf bool) place {
	if isLeaf {
		var leaf struct{ Flags, Distance, KeyBytes, ValueBytes uint32 }
		_, _ = binary.Decode(stored, binary.NativeEndian, &leaf)
		return place{
			distance:   int(leaf.Distance),
			keyBytes:   int(leaf.KeyBytes),
			valueBytes: int(leaf.ValueBytes),
			isBucket:   leaf.Flags&bucketFlag != 0,
		}
	}
	var branch struct {
		Distance, KeyBytes uint32
		Child              uint64
	}
	_, _ = binary.Decode(stored, binary.NativeEndian, &branch)
	return place{distance: int(branch.Distance), keyBytes: int(branch.KeyBytes), child: branch.Child}
}
