// Package child has what it takes to run a program and leave nothing of it behind.
package child

import "strings"

// LastWords returns the last line of what a program printed, to end an error with.
func LastWords(output string) string {
	output = strings.TrimSpace(output)
	if output == "" {
		return ""
	}
	return "; its last line was: " + output[strings.LastIndexByte(output, '\n')+1:]
}
