//go:build unix && !linux

package stage

import "syscall"

// dieWithUs does nothing, since only Linux offers that.
func dieWithUs(attr *syscall.SysProcAttr) *syscall.SysProcAttr { return attr }
