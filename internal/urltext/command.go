package urltext

import (
	"errors"
	"fmt"
	"strings"
)

// CutCommand returns what follows exec:, which is a command and has no parts or escapes of a URL.
func CutCommand(text string) (command string, ok bool) {
	scheme, command, _ := strings.Cut(strings.TrimLeft(text, " \t\r\n"), ":")
	return command, strings.EqualFold(scheme, "exec") && len(text) > len(scheme)
}

// Words splits a command at its spaces, but not between single or double quotes.
// Nothing is expanded, and a backslash is a backslash.
func Words(command string) ([]string, error) {
	words, quote, operator := splitCommand(command)
	switch {
	case quote != 0:
		return nil, fmt.Errorf("a %c in the command is not closed", quote)
	case operator != 0:
		return nil, fmt.Errorf("no shell reads this command, so its %c would do nothing; put it in quotes, or run sh -c 'TEXT'", operator)
	case len(words) == 0 || words[0] == "":
		return nil, errors.New("the command is empty")
	}
	return words, nil
}

// splitCommand also returns the quote that is open at the end, and any of a shell's operators outside quotes.
func splitCommand(command string) (words []string, quote, operator byte) {
	var word []byte // nil between words
	for _, c := range []byte(command) {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word = append(word, c)
		case c == '\'' || c == '"':
			quote = c
			word = append([]byte{}, word...)
		case strings.IndexByte(" \t\r\n", c) < 0:
			if strings.IndexByte("|&;<>", c) >= 0 {
				operator = c
			}
			word = append(word, c)
		case word != nil:
			words = append(words, string(word))
			word = nil
		}
	}
	if word != nil {
		words = append(words, string(word))
	}
	return words, quote, operator
}

// QuoteAfter returns what to write after the start of a command, for a value to stay as it is and in one word.
func QuoteAfter(start, value string) string {
	quoted := "'" + strings.ReplaceAll(value, "'", `'"'"'`) + "'"
	if _, quote, _ := splitCommand(start); quote != 0 {
		return string(quote) + quoted + string(quote)
	}
	return quoted
}

// redactCommand keeps only the program, since any argument may be a password.
func redactCommand(command string) string {
	words, quote, _ := splitCommand(command)
	if len(words) == 0 || quote != 0 && len(words) == 1 || strings.Contains(words[0], "=") || strings.Contains(words[0], " -") {
		return "exec:"
	}
	return "exec:" + words[0]
}
