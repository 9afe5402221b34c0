package postgres

import (
	"crypto/tls"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/clock"
)

func TestRefusesAURLWithoutShowingItsPassword(t *testing.T) {
	for url, valid := range map[string]bool{
		"postgres://me:swordfish@localhost/db":              true,
		"postgres://me:sword%40%2Ffish@localhost/db":        true,
		"postgres://localhost/db?password=swordfish":        true,
		"postgres://me:swordfish@localhost:port/db":         false,
		"postgres://me:sword%fish@localhost/db":             false,
		"postgres://me:x@swordfish@localhost/db":            false,
		"postgres://me:12/swordfish@localhost/db":           false,
		"postgres://localhost?password=swordfish&sslmode=x": false,
	} {
		if _, err := New(url, clock.Real{}); (err == nil) != valid || strings.Contains(fmt.Sprint(err), "fish") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

// The integration tests open each fixture.
func TestEveryVersionHasAFixture(t *testing.T) {
	for i := range migrations {
		if _, err := os.Stat(fmt.Sprintf("../../../integration/testdata/store/v%d.sql", i+1)); err != nil {
			t.Errorf("%v: add the pg_dump --inserts of a store after storetest.Fill", err)
		}
	}
}

func TestRefusesAParameterThatItCannotHonour(t *testing.T) {
	for _, parameter := range []string{
		"gssencmode=require", "sslcrl=revoked.pem", "requirepeer=postgres", "requiressl=1",
		"keepalives_idle=soon", "hostaddr=name", "ssl_min_protocol_version=2",
	} {
		name, _, _ := strings.Cut(parameter, "=")
		if _, err := New("postgres://localhost/db?"+parameter, clock.Real{}); !strings.Contains(fmt.Sprint(err), name) {
			t.Errorf("%s: got %v", parameter, err)
		}
	}
}

func TestAppliesTheLeastTLSVersionToEachHost(t *testing.T) {
	config, err := parse("postgres://a,b/db?sslmode=require&ssl_min_protocol_version=TLSv1.3")
	if err != nil {
		t.Fatal(err)
	}
	if a, b := config.TLSConfig.MinVersion, config.Fallbacks[0].TLSConfig.MinVersion; a != tls.VersionTLS13 || b != a {
		t.Errorf("got the versions %x and %x", a, b)
	}
}
