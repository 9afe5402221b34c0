package sqlite

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// hasInode reports whether a path is known to lead to a file, without asking for its times.
// Once somebody has, Linux stamps the next write anew, and a sync must write that too.
func hasInode(path string, file os.FileInfo) bool {
	var now unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO, &now) != nil {
		return false
	}
	was := file.Sys().(*syscall.Stat_t)
	return now.Ino == was.Ino && unix.Mkdev(now.Dev_major, now.Dev_minor) == uint64(was.Dev) //nolint:unconvert // it is narrower on MIPS
}
