//go:build !linux

package sqlite

import "os"

// hasInode knows nothing, since only Linux has a cheaper way than [os.Stat].
func hasInode(string, os.FileInfo) bool { return false }
