package testcmd

import (
	"regexp"
	"strings"

	"github.com/bridgectl/bridgectl/internal/display"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellLine writes a command so that it can be pasted into a POSIX shell.
func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return display.Printable(strings.Join(quoted, " "))
}
