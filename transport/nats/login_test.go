package nats_test

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/nats"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// tryLogins takes URLs in which HOST stands for the server, each with a part of its error or "".
func (r *rig) tryLogins(urls map[string]string) {
	r.Helper()
	for url, want := range urls {
		s := r.sender(strings.Replace(url, "HOST", r.server.Addr().String(), 1))
		if err := r.failure(s); want == "" {
			check.NoError(r, err)
			check.NoError(r, transport.Send(r.ctx, s, transport.Envelope{}))
		} else {
			check.Error(r, err, want)
		}
		address := s.Capabilities().Address
		if text := r.log.String() + address.Display + address.Identity; strings.Contains(text, "secret") {
			r.Errorf("a secret shows in %s", text)
		}
	}
}

func TestTokensAndUsers(t *testing.T) {
	startServer(t, server.Options{Authorization: "secret"}).tryLogins(map[string]string{
		"nats://HOST/a?jetstream=false&token=secret":  "",
		"nats://secret@HOST/a?jetstream=false":        "",
		"nats://HOST/a?jetstream=false&token=secret2": "Authorization Violation",
	})
	startServer(t, server.Options{Username: "me", Password: "secret/@"}).tryLogins(map[string]string{
		"nats://me:secret%2F%40@HOST/a?jetstream=false": "",
		"nats://me:secret@HOST/a?jetstream=false":       "Authorization Violation",
	})
}

func TestTLS(t *testing.T) {
	files := transporttest.NewTLSFiles(t)
	secure := func(first bool) *rig {
		config, err := server.GenTLSConfig(&server.TLSConfigOpts{CertFile: files.Cert, KeyFile: files.Key, CaFile: files.CA, Verify: true, MinVersion: tls.VersionTLS12})
		check.NoError(t, err)
		return startServer(t, server.Options{TLSConfig: config, TLSTimeout: 60, TLSHandshakeFirst: first})
	}
	secure(false).tryLogins(map[string]string{
		"natss://HOST/a?jetstream=false&" + files.Params(): "",
		"natss://HOST/a?jetstream=false":                   "certificate",
	})
	secure(true).tryLogins(map[string]string{"natss://HOST/a?jetstream=false&tls_first=true&" + files.Params(): ""})
	startServer(t, server.Options{}).tryLogins(map[string]string{"natss://me:secret@HOST/a?jetstream=false": "secure connection not available"})
}

func TestCredentialsFile(t *testing.T) {
	newKey := func(create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, string) {
		pair, err := create()
		check.NoError(t, err)
		public, err := pair.PublicKey()
		check.NoError(t, err)
		return pair, public
	}
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		check.NoError(t, err)
		return token
	}
	operator, operatorID := newKey(nkeys.CreateOperator)
	account, accountID := newKey(nkeys.CreateAccount)
	user, userID := newKey(nkeys.CreateUser)
	accounts := new(server.MemAccResolver)
	check.NoError(t, accounts.Store(accountID, sign(jwt.NewAccountClaims(accountID), operator)))
	seed, err := user.Seed()
	check.NoError(t, err)
	text, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
	check.NoError(t, err)
	path := filepath.Join(t.TempDir(), "user.creds")
	check.NoError(t, os.WriteFile(path, text, 0o600))

	startServer(t, server.Options{TrustedKeys: []string{operatorID}, AccountResolver: accounts}).tryLogins(map[string]string{
		"nats://HOST/a?jetstream=false&creds=" + filepath.ToSlash(path): "",
		"nats://HOST/a?jetstream=false":                                 "Authorization Violation",
	})
}

func TestBadURLs(t *testing.T) {
	for url, want := range map[string]string{
		"nats:///a":                                "no host",
		"nats://a,b/c":                             "several hosts",
		"nats://to/secret@host/a":                  "an @ after",
		"nats://host":                              "names no subject",
		"nats://host/a.>.b":                        "goes on after >",
		"nats://host/a%20b":                        "has a space",
		"nats://host/a?stream=a.b":                 "stream must be",
		"nats://host/a?ack_wait=1ms":               "at least 1s",
		"nats://host/a?jetstream=false&consumer=c": `unknown URL parameter "consumer"`,
		"nats://host/a?ca=ca.pem":                  `unknown URL parameter "ca"`,
		"nats://me:secret@host/a?token=secret":     "more than one",
		"nats://host/a?creds=secret":               "cannot read the file",
		"nats://host/a?creds=example_test.go":      "does not hold a user's JWT",
	} {
		_, err := nats.NewReceiver(parse(t, url), transport.Options{})
		check.Error(t, err, want)
		if err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("a secret shows in %v", err)
		}
	}
	_, err := nats.NewSender(parse(t, "nats://host/a.*"), transport.Options{})
	check.Error(t, err, "wildcard")
}
