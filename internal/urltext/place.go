package urltext

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// In these schemes the query may be the server's, and say where messages are.
	webQuery   = regexp.MustCompile(`^\s*(?i:https?|sses?)://[^?#]*\?([^#]*)`)
	notOfPlace = regexp.MustCompile(`(?i)^(?:[^=]*(?:token|key|secret|password|sig|signature|auth|code)|ca|cert|max_body|read_timeout|buffer)=`)
)

// Place returns the parts of a URL from which a route's ID derives, unless they
// say too little. Sessions and queues go by that ID, so they must never change.
// They may hold a secret.
func Place(text string) (base, query string) {
	if m := webQuery.FindStringSubmatch(text); m != nil {
		query = strings.Join(slices.DeleteFunc(strings.Split(m[1], "&"), notOfPlace.MatchString), "&")
	}
	// An @ past the host must not be taken for the end of a password, or all that
	// comes before it would count for nothing.
	scheme, rest, _ := strings.Cut(text, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		text = scheme + "://" + rest[:end] + strings.ReplaceAll(rest[end:], "@", "%40")
	}
	return Redact(text), query
}

// IsRelative reports whether what a URL names depends on the process that reads it:
// on its working folder, or on its AWS region and account.
func IsRelative(text string) bool {
	u, err := Parse(text)
	return err == nil && (u.Scheme == "sqs" || u.Scheme == "file" && !filepath.IsAbs(u.Opaque+u.Host+u.Path))
}
