package store

import "github.com/skiff/skiff/internal/link"

// Lane is the newest request of one sender.
type Lane struct {
	ID       int64
	Sequence int64
	UsedAt   link.Time
	Result   []byte
}

// Lane finds a lane by its id.
func (tx *Tx) Lane(id int64) (Lane, bool, error) {
	return one(tx.Reader, func(r row) (lane Lane, err error) {
		err = r.Scan(&lane.ID, &lane.Sequence, &lane.UsedAt, &lane.Result)
		return lane, err
	}, `SELECT id, sequence, used_at, result FROM lanes WHERE id = ?`, id)
}

// PutLane stores a lane in place of any with its id.
func (tx *Tx) PutLane(lane Lane) error {
	return tx.exec(`REPLACE INTO lanes VALUES (?, ?, ?, ?)`, lane.ID, lane.Sequence, lane.UsedAt, lane.Result)
}

// RemoveLanesIdleSince forgets the lanes that were last used before the cutoff.
func (tx *Tx) RemoveLanesIdleSince(cutoff link.Time) error {
	return tx.exec(`DELETE FROM lanes WHERE used_at < ?`, cutoff)
}

// Receipt is what a client's create gave.
type Receipt struct {
	Digest []byte
	Link   *link.Record
}

// Receipt finds a receipt by its id.
func (tx *Tx) Receipt(id []byte) (Receipt, bool, error) {
	return one(tx.Reader, func(r row) (receipt Receipt, err error) {
		err = r.Scan(&receipt.Digest, packed[link.Record]{&receipt.Link})
		return receipt, err
	}, `SELECT digest, link FROM receipts WHERE id = ?`, id)
}

// AddReceipt stores a receipt in place of any with its id.
func (tx *Tx) AddReceipt(id []byte, receipt Receipt, removeAt link.Time) error {
	return tx.exec(`REPLACE INTO receipts VALUES (?, ?, ?, ?)`, id, receipt.Digest, removeAt, pack(receipt.Link))
}
