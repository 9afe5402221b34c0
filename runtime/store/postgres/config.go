package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// idleTimeout keeps an instance that freezes within a transaction from keeping its locks.
const idleTimeout = 3 * time.Second

// defaults apply unless the URL has its own.
var defaults = map[string]string{
	"synchronous_commit":                  "on",
	"idle_in_transaction_session_timeout": idleTimeout.String(),
	"default_transaction_isolation":       "read committed",
	// A plan that was made while the outbox was empty must still suit a full one.
	"enable_seqscan": "off",
	"jit":            "off",
}

// Of libpq's parameters that pgx would take for the server's, some make no difference
// here. Others ask for a protection that pgx lacks, unless they have one of some values.
var (
	ignored     = []string{"gsslib", "gssdelegation", "sslcompression", "sslkeylogfile", "load_balance_hosts"}
	unsupported = map[string][]string{
		"gssencmode": {"disable", "prefer"}, "requiressl": {"0"}, "requirepeer": nil, "sslcrl": nil, "sslcrldir": nil,
	}
)

// parameters are those of a URL that have yet to be dealt with.
type parameters map[string]string

func (p parameters) take(name string) string {
	defer delete(p, name)
	return p[name]
}

func parse(url string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || ambiguous(url) {
		return nil, errors.New("the store's URL is not valid for PostgreSQL, or names a file that cannot be read; in a password, write special characters as %XX")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	p := parameters(config.RuntimeParams)
	if err := cmp.Or(p.dropUnused(), p.setKeepAlive(config), p.setAddress(config), p.setTLSVersions(config)); err != nil {
		return nil, fmt.Errorf("the store's URL: %w", err)
	}
	config.RuntimeParams = map[string]string{"application_name": cmp.Or(p.take("application_name"), p.take("fallback_application_name"), "bridgectl")}
	if options := p.take("options"); options != "" {
		config.RuntimeParams["options"] = options
	}
	// The rest are set once the session has begun, since a pooler refuses them at its start.
	for name, value := range defaults {
		p[name] = cmp.Or(p[name], value)
	}
	settings, err := json.Marshal(p)
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		const set = `SELECT set_config(key, value, false) FROM json_each_text($1)`
		return conn.ExecParams(ctx, set, [][]byte{settings}, nil, nil, nil).Read().Err
	}
	return config, err
}

// ambiguous reports whether part of a password could be read as a host or a
// database, and so be sent there and shown in errors.
func ambiguous(url string) bool {
	_, rest, _ := strings.Cut(url, "://")
	return strings.ContainsAny(rest[:max(strings.LastIndex(rest, "@"), 0)], "@/?#")
}

func (p parameters) dropUnused() error {
	for _, name := range ignored {
		delete(p, name)
	}
	if p["client_encoding"] == "auto" {
		delete(p, "client_encoding")
	}
	for _, name := range slices.Sorted(maps.Keys(unsupported)) {
		if value := p.take(name); value != "" && !slices.Contains(unsupported[name], value) {
			return fmt.Errorf("%s asks for a protection that is not supported; use sslmode=verify-full", name)
		}
	}
	return nil
}

func (p parameters) setKeepAlive(config *pgx.ConnConfig) (err error) {
	number := func(name, otherwise string) int {
		n, invalid := strconv.Atoi(cmp.Or(p.take(name), otherwise))
		if invalid != nil {
			err = fmt.Errorf("%s must be a whole number", name)
		}
		return max(n, 0)
	}
	dialer := net.Dialer{KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   number("keepalives", "1") != 0,
		Idle:     time.Duration(number("keepalives_idle", "0")) * time.Second,
		Interval: time.Duration(number("keepalives_interval", "0")) * time.Second,
		Count:    number("keepalives_count", "0"),
	}}
	config.DialFunc = dialer.DialContext
	return err
}

func (p parameters) setAddress(config *pgx.ConnConfig) error {
	address := p.take("hostaddr")
	if address == "" {
		return nil
	}
	if network, _ := pgconn.NetworkAddress(config.Host, config.Port); network != "tcp" || net.ParseIP(address) == nil {
		return errors.New("hostaddr must be one IP address, and needs a host's name too")
	}
	config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{address}, nil }
	return nil
}

func (p parameters) setTLSVersions(config *pgx.ConnConfig) error {
	versions := map[string]uint16{"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}
	least, knownLeast := versions[strings.ToLower(p.take("ssl_min_protocol_version"))]
	most, knownMost := versions[strings.ToLower(p.take("ssl_max_protocol_version"))]
	if !knownLeast || !knownMost {
		return errors.New("ssl_min_protocol_version and ssl_max_protocol_version must be like TLSv1.3")
	}
	for _, host := range append([]*pgconn.FallbackConfig{{TLSConfig: config.TLSConfig}}, config.Fallbacks...) {
		if host.TLSConfig != nil {
			host.TLSConfig.MinVersion = least
			host.TLSConfig.MaxVersion = most
		}
	}
	return nil
}
