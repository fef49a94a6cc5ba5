package bench

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/skiff/skiff/internal/dataset"
	"github.com/skiff/skiff/internal/link"
)

const (
	// checkedAttempts is the URL itself, and with each of 0 to 3 appended.
	checkedAttempts = 5
	// avoidFor is how long failover tries a server last after it gave no answer.
	avoidFor = time.Second
)

// thread makes one request at a time, going round the servers.
type thread struct {
	*run
	random *rand.Rand
	conns  []conn
	turn   int
}

func (r *run) newThread(number int) *thread {
	t := &thread{run: r, turn: number, random: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))} //nolint:gosec // It picks records.
	for _, address := range r.servers {
		t.conns = append(t.conns, conn{address: address, timeout: r.options.Timeout})
	}
	return t
}

func (t *thread) work(ctx context.Context) {
	for due, more := t.next(ctx); more; due, more = t.next(ctx) {
		var s sample
		if t.random.Float64()*(t.workload.Reads+t.workload.Inserts) < t.workload.Reads {
			s = t.perform(ctx, Read, t.records.toRead(t.random))
		} else {
			record := t.records.toInsert()
			if s = t.perform(ctx, Insert, record); s.failure == "" {
				t.records.inserted(record)
			}
		}
		s.latency = time.Since(due)
		t.recorder.add(s)
	}
	for i := range t.conns {
		t.conns[i].close()
	}
}

// perform asks the server whose turn it is and, with failover, the others until one can answer.
func (t *thread) perform(ctx context.Context, operation Operation, record uint64) sample {
	t.turn++
	for skipped := 0; t.options.Failover && skipped < len(t.conns) && t.isAvoided(t.turn%len(t.conns)); skipped++ {
		t.turn++
	}
	for s := (sample{operation: operation}); ; s.failovers++ {
		server := (t.turn + s.failovers) % len(t.conns)
		s.server, s.failure = t.servers[server], t.ask(ctx, &t.conns[server], operation, dataset.URL(record))
		silent := s.failure == NoConnection || s.failure == TimedOut
		if silent {
			t.avoidUntil[server].Store(int64(time.Since(t.started) + avoidFor))
		}
		if !t.options.Failover || !silent && s.failure != Unavailable || s.failovers == len(t.conns)-1 {
			return s
		}
	}
}

func (t *thread) isAvoided(server int) bool {
	until := t.avoidUntil[server].Load()
	return until != 0 && int64(time.Since(t.started)) < until
}

func (t *thread) ask(ctx context.Context, c *conn, operation Operation, url string) Failure {
	if operation == Insert {
		status, alias, err := c.post(ctx, url)
		return t.judge(status, http.StatusCreated, err, func() bool { return isAliasOf(lineOf(alias), url) })
	}
	alias := link.HashAlias(url, 0)
	status, body, err := c.get(ctx, alias)
	// The answer need not be this record's URL: an earlier record may hold the alias.
	return t.judge(status, http.StatusOK, err, func() bool { return isAliasOf(alias, lineOf(body)) })
}

func (t *thread) judge(status, wanted int, err error, isRight func() bool) Failure {
	switch failure, _ := errors.AsType[net.Error](err); {
	case failure != nil && failure.Timeout():
		return TimedOut
	case err != nil:
		return NoConnection
	case status == http.StatusNotFound:
		return NotFound
	case status == http.StatusServiceUnavailable:
		return Unavailable
	case status != wanted:
		return OtherStatus
	case t.workload.CheckAnswers && !isRight():
		return WrongAnswer
	}
	return ""
}

func lineOf(body []byte) string { return string(bytes.TrimRight(body, "\r\n")) }

func isAliasOf(alias, url string) bool {
	for attempt := range checkedAttempts {
		if link.HashAlias(url, attempt) == alias {
			return true
		}
	}
	return false
}
