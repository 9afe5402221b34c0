package gotool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// List runs go list in a folder, and decodes each package into a P. The arguments must include -json.
func List[P any](ctx context.Context, dir string, args ...string) (pkgs []P, err error) {
	cmd := Command(ctx, dir, "go", append([]string{"list"}, args...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %s", cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	for d := json.NewDecoder(bytes.NewReader(out)); d.More(); {
		var pkg P
		if err := d.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		pkgs = append(pkgs, pkg)
	}
	return pkgs, nil
}
