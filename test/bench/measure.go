//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// cost is the wall time and the peak resident memory of a process.
type cost struct{ seconds, megabytes float64 }

func (c cost) String() string { return fmt.Sprintf("%.2f s and %.0f MB", c.seconds, c.megabytes) }

// measure runs the commands in turn, round after round, so that they share whatever else the machine does.
// The first round only warms them up.
func (b bench) measure(commands ...[]string) ([]cost, error) {
	seconds, megabytes := make([][]float64, len(commands)), make([][]float64, len(commands))
	for range *rounds + 1 {
		for i, command := range commands {
			c, err := b.once(command)
			if err != nil {
				return nil, err
			}
			seconds[i], megabytes[i] = append(seconds[i], c.seconds), append(megabytes[i], c.megabytes)
		}
	}
	costs := make([]cost, len(commands))
	for i := range costs {
		costs[i] = cost{median(seconds[i][1:]), median(megabytes[i][1:])}
	}
	return costs, nil
}

func (b bench) once(command []string) (cost, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = b.dir
	began := time.Now()
	output, err := cmd.CombinedOutput()
	elapsed := time.Since(began)
	// A verdict of either kind is a whole run. Node also exits with 1 when it cannot start, which the lack of a summary shows.
	summed := strings.Contains(string(output), "passed")
	if err != nil && (cmd.ProcessState.ExitCode() != 1 || !summed) {
		return cost{}, fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, output)
	}
	return cost{elapsed.Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024}, nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
