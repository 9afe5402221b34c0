//go:build !linux

package dump

import "io"

func widenPipe(io.Reader) {}
