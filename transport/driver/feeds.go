package driver

import (
	"net"
	"strings"
)

// FeedsIf implements [transport.Feeder] where a message's subject has no say in where it goes.
func FeedsIf(same bool) func(subject string) bool {
	if !same {
		return nil
	}
	return func(string) bool { return true }
}

// SameAddress reports whether two addresses, each a host and a port, plainly name one server.
func SameAddress(a, b string) bool { return canonical(a) == canonical(b) }

func canonical(address string) string {
	host, port, _ := net.SplitHostPort(strings.ToLower(address))
	if host == "127.0.0.1" || host == "::1" || host == "0.0.0.0" {
		host = "localhost"
	}
	return net.JoinHostPort(host, port)
}
