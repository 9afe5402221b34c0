package upload

import (
	"crypto/tls"
	"net"

	"golang.org/x/sys/unix"
)

// hasHungUp reports whether the other side has closed a connection, without reading from it.
func hasHungUp(conn net.Conn) (hungUp bool) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	socket, ok := conn.(*net.TCPConn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return false
	}
	err = raw.Control(func(fd uintptr) {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}, 0) // after an error, the next look tells
		hungUp = ready > 0
	})
	return hungUp || err != nil
}
