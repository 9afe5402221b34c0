package file

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// identity is a file's inode with its time of birth, since a new file often gets
// the inode of one just deleted. The device is left out: a reboot may renumber it.
func identity(f *os.File) string {
	var stat unix.Statx_t
	if unix.Statx(int(f.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_BTIME, &stat) != nil {
		return ""
	}
	return fmt.Sprintf("%d-%d.%09d", stat.Ino, stat.Btime.Sec, stat.Btime.Nsec)
}
