package stage

import "syscall"

// dieWithUs has the kernel end a process if the tester is killed.
func dieWithUs(attr *syscall.SysProcAttr) *syscall.SysProcAttr {
	attr.Pdeathsig = syscall.SIGKILL
	return attr
}
