//go:build unix && !linux

package proctree

import "syscall"

// endWithParent has no means here. A child sees its input end.
func endWithParent() *syscall.SysProcAttr { return nil }
