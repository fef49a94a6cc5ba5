package intake

import (
	"context"
	"time"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/turns"
)

const (
	// lightWorkBytes is so little that the work takes no turn.
	lightWorkBytes = 64 << 10
	// longestWait is how long a request waits for its turn.
	longestWait = 10 * time.Second
)

// ReportBytes is about the most memory that a report of visits takes, with all the names that it may have.
const ReportBytes = 16 << 20

// PageBytes is about the most memory that a page of so many links takes, from the database to the answer.
func PageBytes(links int) int64 {
	const (
		copies = 4
		// The store ends a page of long links early, and has read no more than this many by then.
		mostLongLinks = 256
	)
	return copies * link.MaxURLBytes * int64(min(links, mostLongLinks))
}

// StartWork waits until there is room for work that takes about so many bytes. The caller calls end after its answer.
func (in *Intake) StartWork(ctx context.Context, user link.UserID, bytes int64) (end func(), err error) {
	if bytes <= lightWorkBytes {
		return func() {}, nil
	}
	endWork, err := awaitTurn(ctx, in.work, user, bytes)
	if err != nil {
		return nil, err
	}
	if bytes <= workBytesPerUser {
		return endWork, nil
	}

	endHugeWork, err := awaitTurn(ctx, in.hugeWork, user, 1)
	if err != nil {
		endWork()
		return nil, err
	}
	return func() {
		endHugeWork()
		endWork()
	}, nil
}

// StartDownload is StartWork for an export. Those have turns of their own, because one may last for an hour.
func (in *Intake) StartDownload(ctx context.Context, user link.UserID) (end func(), err error) {
	return awaitTurn(ctx, in.downloads, user, 1)
}

func awaitTurn(ctx context.Context, queue *turns.Queue[link.UserID], user link.UserID, weight int64) (func(), error) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	end, err := queue.Take(ctx, user, weight)
	if err != nil {
		return nil, ErrCrowded
	}
	return end, nil
}
