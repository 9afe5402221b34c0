package urltext

import (
	"errors"
	"regexp"
	"strings"
)

var (
	// What is meant for PostgreSQL must not become a file that is named after its password.
	connectionString = regexp.MustCompile(`(?i)^\s*(postgres(ql)?:|(host|hostaddr|port|dbname|user|password|service|sslmode)\s*=)`)
	// An @ past the host means that part of a password would be taken for a name, and shown.
	strayAt = regexp.MustCompile(`[/?#].*@`)
)

// CheckStore refuses a location that is neither a path nor a PostgreSQL URL.
func CheckStore(location string) error {
	switch scheme, rest, isURL := strings.Cut(location, "://"); {
	case strings.TrimSpace(location) == "":
		return errors.New("the value is empty")
	case isURL && scheme != "postgres" && scheme != "postgresql", !isURL && connectionString.MatchString(location), location == ":memory:":
		return errors.New("a store is a file's path, or a postgres:// URL")
	case isURL && strayAt.MatchString(rest):
		return errors.New("the store's URL has an @ after a /, ? or #; in a password or a parameter, write these as %40, %2F, %3F and %23")
	}
	return nil
}
