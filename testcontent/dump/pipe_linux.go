package dump

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// widenPipe lets the writer of a pipe run two chunks ahead. With the usual 64 KiB,
// the two ends wake each other several times for each chunk.
func widenPipe(src io.Reader) {
	file, ok := src.(syscall.Conn)
	if !ok {
		return
	}
	conn, err := file.SyscallConn()
	if err != nil {
		return
	}
	// What is no pipe, or may not grow, is read as it is.
	_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 2*chunkSize) })
}
