package fsm

// BackfillVersion is the cluster version that a Backfill needs.
const BackfillVersion = 2

// Backfill does a bounded step of what the rise to version 2 leaves for later, so that it holds up no write: it makes
// the older links quick to search. It returns whether nothing is left to do, and is safe to repeat.
type Backfill struct {
	// Limit bounds the links of one step.
	Limit int `cbor:"1,keyasint"`
}

func (Backfill) kind() kind { return kindBackfill }

func (Backfill) neededVersion() int { return BackfillVersion }

func (c Backfill) apply(a *application) (bool, error) {
	return a.tx.BackfillTexts(c.Limit, a.now)
}

// BackfillChecksums gives some more of the links of format 1 their checksums. It is safe to repeat.
//
// It returns a digest of those. A replica whose links differ gives another result, and is found out by that.
type BackfillChecksums struct {
	// Limit bounds the links of one step.
	Limit int `cbor:"1,keyasint"`
}

func (BackfillChecksums) kind() kind { return kindBackfillChecksums }

func (BackfillChecksums) neededVersion() int { return BackfillVersion }

func (c BackfillChecksums) apply(a *application) (uint64, error) {
	return a.tx.BackfillChecksums(c.Limit)
}
