package sqlite

import (
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/bridgectl/bridgectl/runtime/store/internal/sqlstore"
)

// A file is a store as it was found on disk.
type file struct {
	path   string
	hadLog bool // it is in use, or was at a crash
}

// findFile makes the file if there is none.
func findFile(path string) (*file, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // the log is beside it
	}
	f := &file{path, sizeOf(path+"-wal") > 0}
	if f.hadLog && sizeOf(path) == 0 {
		return nil, sqlstore.Damaged(errors.New("the file is empty or gone, but its -wal file is not")) // SQLite would delete that
	}
	return f, create(path)
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// creating keeps SQLite off a new file until it is closed, which drops all of the process's locks on it.
var creating sync.Mutex

// create comes before SQLite, which would let everyone read the messages.
func create(path string) error {
	creating.Lock()
	defer creating.Unlock()
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

// checkSize refuses a file that ends within a page, whose rest SQLite would read as
// zeros. With a log, a full disk can leave one so, and the log has the page.
func (f *file) checkSize(pageSize int64) error {
	if !f.hadLog && sizeOf(f.path)%pageSize != 0 {
		return sqlstore.Damaged(errors.New("the file is cut short"))
	}
	return nil
}
