// Package netaddr reads and compares the addresses of sockets.
package netaddr

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Listen returns the address to listen on: loopback if it has no host.
func Listen(address string) (string, error) {
	if !strings.Contains(address, ":") && strings.Trim(address, "0123456789") == "" {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if _, perr := strconv.ParseUint(port, 10, 16); err != nil || perr != nil {
		return "", fmt.Errorf("%q is not an address such as 127.0.0.1:8080", address)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// HostPort returns a URL's host and its port, or the given one.
func HostPort(u *url.URL, port string) string {
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
}

// Same reports whether two addresses, each a host and a port, plainly name one server.
func Same(a, b string) bool { return Canonical(a) == Canonical(b) }

// Canonical spells an address so that those that are the [Same] are equal.
func Canonical(address string) string {
	host, port, _ := net.SplitHostPort(strings.ToLower(address))
	if host == "127.0.0.1" || host == "::1" || host == "0.0.0.0" {
		host = "localhost"
	}
	return net.JoinHostPort(host, port)
}

// IsLocal reports whether a host's name or address can mean another machine in
// another network, as localhost, mosquitto and 192.168.0.2 can.
func IsLocal(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsPrivate() || !ip.IsGlobalUnicast()
	}
	domain := path.Ext(strings.TrimSuffix(host, "."))
	return slices.Contains([]string{"", ".local", ".localhost", ".internal", ".svc", ".lan", ".home", ".arpa", ".default"}, domain)
}
