package importer

import (
	"bytes"
	"encoding/binary"

	"github.com/skiff/skiff/internal/link"
)

// appendRecord encodes a row so that the order of the bytes is that of the alias, and for one alias that of the file.
// No alias has a zero byte.
func appendRecord(record []byte, r row) []byte {
	record = append(append(record, r.alias...), 0)
	for _, number := range [...]int64{r.line, int64(r.time.dayFirst), int64(r.time.monthFirst)} {
		record = binary.BigEndian.AppendUint64(record, uint64(number))
	}
	return append(record, r.url...)
}

func decodeRecord(record []byte) row {
	alias, rest, _ := bytes.Cut(record, []byte{0})
	number := func(n int) int64 { return int64(binary.BigEndian.Uint64(rest[8*n:])) }
	return row{
		line: number(0), alias: string(alias), url: string(rest[24:]),
		time: reading{link.Time(number(1)), link.Time(number(2))},
	}
}
