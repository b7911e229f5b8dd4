package launch

import (
	"os/exec"
	"syscall"
)

// shell passes the line as it stands, since cmd.exe does not read the quoting that exec would add.
func shell(command string) *exec.Cmd {
	cmd := exec.Command("cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + command + `"`}
	return cmd
}
