package mqtt

import (
	"crypto/tls"
	"net"
	"syscall"
)

// acknowledgeNow has TCP acknowledge what has been read. With Nagle's algorithm,
// which is Mosquitto's default, a broker holds further answers until then, and the
// system would take 40 ms over it unless it has data to send.
func acknowledgeNow(socket net.Conn) {
	if secure, ok := socket.(*tls.Conn); ok {
		socket = secure.NetConn()
	}
	if tcp, ok := socket.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			// A failure only costs time.
			_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) })
		}
	}
}
