//go:build unix && !linux

package file

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// identity is a file's inode.
func identity(f *os.File) string {
	var stat unix.Stat_t
	if unix.Fstat(int(f.Fd()), &stat) != nil {
		return ""
	}
	return fmt.Sprint(stat.Ino)
}
