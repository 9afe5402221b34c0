package wiretext

import (
	"net/url"
	"strings"
)

// Escape makes any text fit in a header or on a line, as in a URL's path.
func Escape(text string) string { return strings.ReplaceAll(url.PathEscape(text), "%2F", "/") }

// Unescape undoes [Escape], and takes a text that is not escaped for what it is.
func Unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
