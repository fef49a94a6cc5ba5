package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"runtime"

	"github.com/mattn/go-sqlite3"
)

// SQLite keeps two files beside a database: the write-ahead log (WAL), and the index of that log.
const (
	walSuffix      = "-wal"
	walIndexSuffix = "-shm"
)

// The settings of each kind of connection.
const (
	// The Raft log makes a write durable, so commits skip the sync, and Store.Sync catches up before the log is trimmed.
	// Checkpoints run beside the writer, and not inside its commits. The page cache has 32 MiB, and a WAL that starts
	// again is cut to 64 MiB.
	writerPragmas = `
		PRAGMA journal_mode = WAL;
		PRAGMA synchronous = NORMAL;
		PRAGMA wal_autocheckpoint = 0;
		PRAGMA cache_size = -32768;
		PRAGMA temp_store = MEMORY;
		PRAGMA busy_timeout = 5000;
		PRAGMA journal_size_limit = 67108864`

	// Readers have no mmap_size. With it they would map the file anew after each commit, and run at half the speed.
	readerPragmas = `
		PRAGMA query_only = ON;
		PRAGMA busy_timeout = 5000`

	// A forced checkpoint holds up writes while it waits for readers, so it waits only briefly.
	checkpointPragmas = `
		PRAGMA synchronous = NORMAL;
		PRAGMA busy_timeout = 100`

	// A scratch file is thrown away after a crash, so nothing has to protect it.
	scratchPragmas = `
		PRAGMA journal_mode = OFF;
		PRAGMA synchronous = OFF`
)

// minReaders is how many connections each pool of readers has on a machine with few cores.
const minReaders = 4

// database is the set of connections to one file.
type database struct {
	writer       *connection
	checkpointer *sql.DB
	// lookups is for redirects alone, so that nothing else can keep them waiting for a connection.
	lookups *readerPool
	reads   *readerPool
}

func openDatabase(path string) (*database, error) {
	writer, err := openWriter(path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	readers := max(minReaders, 2*runtime.GOMAXPROCS(0))
	return &database{
		writer:       writer,
		checkpointer: openPool(path, checkpointPragmas),
		lookups:      newReaderPool(path, readers),
		reads:        newReaderPool(path, readers),
	}, nil
}

// openWriter gives an empty file its first tables, and refuses a format that this build does not know.
func openWriter(path string) (*connection, error) {
	writer, err := openConnection(path, writerPragmas)
	if err != nil {
		return nil, err
	}
	if err := prepareFormat(writer); err != nil {
		return nil, errors.Join(err, writer.close())
	}
	return writer, nil
}

// close closes every pool, even if one of them fails.
func (db *database) close() error {
	return errors.Join(db.lookups.close(), db.reads.close(), db.checkpointer.Close(), db.writer.close())
}

// openPool is for work in which the time of a single query does not count. The pool has one connection, which stays open.
func openPool(path, pragmas string) *sql.DB {
	pool := sql.OpenDB(connector{path: path, pragmas: pragmas})
	pool.SetMaxOpenConns(1)
	pool.SetMaxIdleConns(1)
	return pool
}

// connector opens connections to one file, all with the same settings.
type connector struct {
	path    string
	pragmas string
}

// Driver runs the pragmas in a hook. They could be given as keys in the file's name, but the driver silently drops a
// key that it does not know.
func (c connector) Driver() driver.Driver {
	return &sqlite3.SQLiteDriver{
		ConnectHook: func(conn *sqlite3.SQLiteConn) error {
			const isPure = true
			if err := conn.RegisterFunc(slotFunction, slotInTable, isPure); err != nil {
				return err
			}
			_, err := conn.Exec(c.pragmas, nil)
			return err
		},
	}
}

// Connect opens one connection.
func (c connector) Connect(context.Context) (driver.Conn, error) {
	// "_mutex=no" leaves out SQLite's own locking of a connection, because no two goroutines use one at a time.
	// "vfs=unix-excl" locks the file for this process once, which spares each read two system calls.
	const options = "?_mutex=no&vfs=unix-excl"
	file := url.URL{Path: c.path}
	return c.Driver().Open("file:" + file.EscapedPath() + options)
}
