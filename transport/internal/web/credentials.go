package web

import (
	"slices"
	"strings"
)

// How the names of credentials end. A key or a token is one only by the word before it:
// an idempotency key is none, and nor is a page token.
var (
	secretEndings = []string{"authorization", "auth", "cookie", "secret", "password", "passwd", "credential", "credentials", "jwt", "jwt-assertion"}
	secretKeys    = []string{"api", "app", "application", "access", "auth", "secret", "private", "subscription", "functions"}
	plainTokens   = []string{"page", "next", "continuation", "sync", "idempotency"}
)

// IsCredential reports whether a header, named in lower case, says who calls. A
// signature of the body does not: the target may want to check it.
func IsCredential(name string) bool {
	if kind, ok := strings.CutSuffix(name, "key"); ok {
		return endsInAny(kind, secretKeys)
	}
	if kind, ok := strings.CutSuffix(name, "token"); ok {
		return !endsInAny(kind, plainTokens)
	}
	return endsInAny(name, secretEndings)
}

func endsInAny(name string, endings []string) bool {
	name = strings.TrimRight(name, "-_.")
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// WithoutCredentials returns the rest of a query, as it is written.
func WithoutCredentials(query string) string {
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name := strings.ToLower(nameOf(pair))
		return pair == "" || IsCredential(name) || name == "key" || name == "sig" || strings.HasSuffix(name, "signature")
	})
	return strings.Join(pairs, "&")
}
