//go:build !linux

package mqtt

import "net"

// acknowledgeNow does nothing, since only Linux can be asked to.
func acknowledgeNow(net.Conn) {}
