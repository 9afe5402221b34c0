package file

import (
	"fmt"
	"os"
	"syscall"
)

// identity is a file's index on its volume.
func identity(f *os.File) string {
	var info syscall.ByHandleFileInformation
	if syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info) != nil {
		return ""
	}
	return fmt.Sprintf("%d-%d", info.FileIndexHigh, info.FileIndexLow)
}
