package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

// credentials are the names of the query parameters that say who calls, and not where to.
var credentials = []string{"token", "access_token", "api_key", "apikey", "secret", "password", "sig", "signature"}

// Address returns the address of a URL that a client calls. Its query is the
// server's, so all of that counts but credentials.
func Address(u *url.URL, secure bool) transport.Address {
	port := "80"
	if secure {
		port = "443"
	}
	a := addressAt(u, netaddr.HostPort(u, port))
	var query []string
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		if pair != "" && !slices.Contains(credentials, strings.ToLower(nameOf(pair))) {
			query = append(query, pair)
		}
	}
	slices.SortStableFunc(query, func(a, b string) int { return strings.Compare(nameOf(a), nameOf(b)) })
	a.Identity += strings.Join(query, "&")
	return a
}

func nameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return wiretext.Unescape(name)
}

// addressAt lets a path feed only itself, since another endpoint may serve one below it.
func addressAt(u *url.URL, hostPort string) transport.Address {
	server := netaddr.Canonical(hostPort)
	return transport.Address{
		Identity: u.Scheme + "://" + server + cmp.Or(u.EscapedPath(), "/") + "?",
		Display:  urltext.Display(u.Scheme + "://" + u.Host + u.EscapedPath()),
		Server:   strings.TrimSuffix(u.Scheme, "s") + "://" + server + cmp.Or(u.Path, "/"),
	}
}
