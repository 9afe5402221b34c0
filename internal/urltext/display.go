package urltext

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

var (
	// A web URL's path may be a webhook's secret. One that starts with a variable may be a web URL.
	webPath = regexp.MustCompile(`^((?i:https?|sses?)://[^/]*|\$\{\w+\}[^/]*)/(\S*)(.*)$`)
	// No secret is one short word.
	plainWord = regexp.MustCompile(`^([a-z]{0,12}|\$\{\w+\})$`)
)

// Display returns a name from [Redact] as logs and reports show it. Nothing tells
// a webhook's secret from any other path, so of a web URL's path it keeps only a
// first word, and variables. A digest stands for the rest, and keeps names apart.
func Display(name string) string {
	m := webPath.FindStringSubmatch(name)
	if m == nil {
		return name
	}
	shown, suffix := m[1], m[3]
	for i, segment := range strings.Split(m[2], "/") {
		if !plainWord.MatchString(segment) || i > 0 && segment != "" && !strings.HasPrefix(segment, "$") {
			digest := sha256.Sum256([]byte(name))
			return fmt.Sprintf("%s/…%x%s", shown, digest[:3], suffix)
		}
		shown += "/" + segment
	}
	return name
}

// Show returns a URL as logs and reports show it.
func Show(text string) string { return Display(Redact(text)) }
