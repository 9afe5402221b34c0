package watch

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// Writers follows the writers of a file. It asks inotify itself, since fsnotify does not report a close.
type Writers struct {
	path    string
	fd      int
	events  *os.File // of fd, or nil if there is no watch
	reading sync.WaitGroup

	mu sync.Mutex
	// The folder's watch sees a file that is made anew, and the file's own one that is mounted alone.
	folder, file int
	name         string
	state        State
	buf          [4096]byte
}

// NewWriters starts to follow those of a file.
func NewWriters(path string) *Writers {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return &Writers{}
	}
	w := &Writers{path: path, fd: fd, events: os.NewFile(uintptr(fd), "inotify")}
	w.aim()
	// Other files of the folder would fill the queue if it were read only by State.
	if conn, err := w.events.SyscallConn(); err == nil {
		w.reading.Go(func() {
			_ = conn.Read(func(uintptr) bool { // until Close
				w.mu.Lock()
				defer w.mu.Unlock()
				w.drain()
				return false
			})
		})
	}
	return w
}

// aim watches what the path leads to now. A watch that fails tells nothing.
func (w *Writers) aim() {
	target, err := filepath.EvalSymlinks(w.path)
	if err != nil {
		return
	}
	const writes = unix.IN_MODIFY | unix.IN_CLOSE_WRITE
	folder, _ := unix.InotifyAddWatch(w.fd, filepath.Dir(target), writes|unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_EXCL_UNLINK)
	name := filepath.Base(target)
	if folder != w.folder || name != w.name {
		w.folder, w.name, w.state = folder, name, Unknown
	}
	w.file, _ = unix.InotifyAddWatch(w.fd, target, writes)
}

func (w *Writers) drain() {
	for {
		n, err := unix.Read(w.fd, w.buf[:])
		if err != nil {
			return
		}
		for rest := w.buf[:n]; len(rest) > 0; {
			var e unix.InotifyEvent
			size, _ := binary.Decode(rest, binary.NativeEndian, &e) // the system writes whole events
			name := bytes.TrimRight(rest[size:size+int(e.Len)], "\x00")
			rest = rest[size+int(e.Len):]
			if int(e.Wd) == w.file || int(e.Wd) == w.folder && string(name) == w.name || e.Mask&unix.IN_Q_OVERFLOW != 0 {
				w.note(e.Mask)
			}
		}
	}
}

func (w *Writers) note(mask uint32) {
	switch {
	case mask&unix.IN_MODIFY != 0:
		w.state = Writing
	case mask&unix.IN_CLOSE_WRITE != 0:
		w.state = Closed
	default: // another file has the name, or events were lost
		w.state, w.file = Unknown, 0
	}
}

// State tells of all writes so far. It reports each close once, since the next
// change may be one that the system does not see, as on a network share.
func (w *Writers) State() State {
	if w.events == nil {
		return Unknown
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drain()
	w.aim()
	state := w.state
	if state == Closed {
		w.state = Unknown
	}
	return state
}

// Close ends the watch.
func (w *Writers) Close() {
	if w.events != nil {
		w.events.Close()
		w.reading.Wait()
	}
}
