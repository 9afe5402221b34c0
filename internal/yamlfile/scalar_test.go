package yamlfile

import (
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestLoneExclamationMark(t *testing.T) {
	for text, want := range map[string]bool{"é: ! payload.a": true, "\ufeffé: ! a": true, "é: '! a'": false, "é: a != b": false} {
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		p := Parser{source: linesOf([]byte(text))}
		if got := p.isTagged(document.Content[0].Content[1]); got != want {
			t.Errorf("%s: tagged is %t", text, got)
		}
	}
}
