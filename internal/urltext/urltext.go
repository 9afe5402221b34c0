// Package urltext is the one place that cuts the text of a URL, which may be
// invalid, hold secrets, or have a ${NAME} left in it.
package urltext

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// Parse is url.Parse with errors that do not repeat the text, which may hold secrets.
func Parse(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if command, ok := CutCommand(text); ok {
		return &url.URL{Scheme: "exec", Opaque: command}, nil
	}
	escaped := text
	if hasPlaceParams.MatchString(text) {
		escaped = strings.ReplaceAll(text, "#", "%23") // a wildcard, not a fragment
	}
	u, err := url.Parse(escaped)
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid URL; in a name or a password, write special characters as %%XX", Show(text))
	}
	if u.Scheme == "" {
		return nil, errors.New("a URL starts with its scheme, such as http://")
	}
	return u, nil
}

var scheme = regexp.MustCompile(`^[a-zA-Z][\w+.-]*://`)

// In some schemes, these parameters say where messages are.
var (
	hasPlaceParams = regexp.MustCompile(`^(?i:mqtt|amqp)`)
	placeParam     = regexp.MustCompile(`&(?:topic|share|vhost|queue|exchange|routing_key)=[^&]*`)
)

// Redact returns a URL, valid or not, without its credentials, and with only those
// parameters that say where messages are. Stores know a target by this name, so it
// must never change. It may hold a secret in its path: see [Display].
func Redact(text string) string {
	text = strings.TrimSpace(text)
	if command, ok := CutCommand(text); ok {
		return redactCommand(command)
	}
	if at := strings.LastIndex(text, "@"); at >= 0 && !strings.HasPrefix(text, "file:") {
		if strings.ContainsAny(text[:at], "?#") {
			return scheme.FindString(text) + "…" // either side of it may be a secret
		}
		text = scheme.FindString(text) + text[at+1:]
	}
	text, query, _ := strings.Cut(text, "?")
	if places := placeParam.FindAllString("&"+query, -1); places != nil && hasPlaceParams.MatchString(text) {
		return text + "?" + strings.Join(places, "")[1:]
	}
	if before, after, _ := strings.Cut(text, "#"); strings.Contains(after, "=") {
		return before
	}
	return text
}
