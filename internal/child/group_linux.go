package child

import "syscall"

// dieWithUs has the kernel end a process if this one is killed.
func dieWithUs(attr *syscall.SysProcAttr) *syscall.SysProcAttr {
	attr.Pdeathsig = syscall.SIGKILL
	return attr
}
