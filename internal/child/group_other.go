//go:build unix && !linux

package child

import "syscall"

// dieWithUs does nothing, since only Linux offers that.
func dieWithUs(attr *syscall.SysProcAttr) *syscall.SysProcAttr { return attr }
