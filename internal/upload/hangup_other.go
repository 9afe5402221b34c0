//go:build !linux

package upload

import "net"

func hasHungUp(net.Conn) bool { return false }
