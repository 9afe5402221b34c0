package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store/internal/sqlstore"
)

// SQLite goes on writing to files that have lost their names, and what it commits
// there ends with the process. So the names are checked around each use.

// files are a store's database, its log and the log's index. One that is missing is nil.
type files [3]os.FileInfo

var suffixes = [len(files{})]string{"", "-wal", "-shm"}

func filesAt(path string) (found files) {
	for i, suffix := range suffixes {
		found[i] = fileAt(path + suffix)
	}
	return found
}

func fileAt(path string) os.FileInfo {
	info, _ := os.Stat(path) // nil says enough
	return info
}

// areAt reports whether each of the files still has its name.
func (f files) areAt(path string) bool {
	for i, suffix := range suffixes {
		if f[i] != nil && !hasInode(path+suffix, f[i]) && !os.SameFile(f[i], fileAt(path+suffix)) {
			return false
		}
	}
	return true
}

func changed(before, now os.FileInfo) bool {
	return before != nil && now != nil && (before.Size() != now.Size() || !before.ModTime().Equal(now.ModTime()))
}

// checkOverwritten fails if something was copied over the database, and does not fit
// the log. That takes a read of the whole file, so it is not done for the changes of
// another process that uses the store, which writes to the log first.
func (d *dialect) checkOverwritten(ctx context.Context, writer sqlstore.Querier) error {
	now := fileAt(d.path)
	if !changed(d.written, now) {
		return nil
	}
	if now.Size() > 0 && d.noteOthers(ctx, writer) == nil && now.ModTime().Sub(d.othersWrote).Abs() < time.Minute {
		return nil
	}
	conn, err := d.reader.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.ExecContext(ctx, `PRAGMA shrink_memory`) // or cached pages would be checked
	// SQLite deletes the log of an empty file, even if that has all the pages.
	if err != nil || now.Size() == 0 || quickCheck(ctx, conn) != nil {
		d.overwritten.Store(true)
		return fmt.Errorf("%s was overwritten while in use", d.path)
	}
	d.log.Warn("another program has changed the store's file; it is sound, but a copy over it would have removed messages", "store", d.path)
	return nil
}

// noteOthers notes when another process wrote to the log, if one has since the last call.
func (d *dialect) noteOthers(ctx context.Context, writer sqlstore.Querier) error {
	before := d.dataVersion
	if err := writer.QueryRowContext(ctx, `PRAGMA data_version`).Scan(&d.dataVersion); err != nil {
		return err
	}
	if d.dataVersion == before || d.written == nil {
		return nil
	}
	if log := fileAt(d.path + "-wal"); log != nil {
		d.othersWrote = log.ModTime()
	}
	return nil
}

// checkCommitted fails if a commit went to a file that has no name.
func (d *dialect) checkCommitted() error {
	if d.opened[0] == nil {
		return nil
	}
	d.written = fileAt(d.path)
	if d.overwritten.Load() || !d.opened.areAt(d.path) {
		return fmt.Errorf("%s was deleted or replaced during a commit", d.path)
	}
	return nil
}

// Check writes a store again if any of its files is gone. If another database has
// taken its place, it saves the store beside that, and refuses all further use.
func (d *dialect) Check() (outdated bool, err error) {
	if d.refusal != nil || !d.overwritten.Load() && d.opened.areAt(d.path) {
		return false, d.refusal
	}
	saved, err := d.save()
	if err != nil {
		return false, fmt.Errorf("it was deleted or replaced while in use, and cannot be saved: %w", err)
	}
	now := filesAt(d.path)
	replaced := now[0] != nil && (d.overwritten.Load() || !os.SameFile(d.opened[0], now[0]))
	// A log would damage any database but its own.
	for i := 1; i < len(now); i++ {
		if now[i] != nil && (!replaced || os.SameFile(d.opened[i], now[i])) {
			err = errors.Join(err, os.Remove(d.path+suffixes[i]))
		}
	}
	if err == nil && !replaced {
		err = os.Rename(saved, d.path)
	}
	if err != nil || replaced {
		d.refusal = errors.Join(fmt.Errorf("it was deleted or replaced while in use, and what it held is now in %s; put the file to go on with in its place, and restart", saved), err)
		d.log.Error("the store can be used no more", "store", d.path, "error", d.refusal)
		return false, d.refusal
	}
	d.log.Error("a file of the store was deleted while in use; it has been written again, with all that it held", "store", d.path)
	d.refusal = errors.New("it has been written again")
	return true, nil
}

// save copies what the writer still has open to a new file, and returns its path.
func (d *dialect) save() (string, error) {
	dir := filepath.Dir(d.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(dir, filepath.Base(d.path)+".saved-*")
	if err != nil {
		return "", err
	}
	_, err = d.writer.ExecContext(context.Background(), `VACUUM INTO ?`, f.Name())
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return f.Name(), nil
}
