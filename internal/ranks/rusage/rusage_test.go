package rusage

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"
)

func TestPeakIsNotInherited(t *testing.T) {
	if os.Getenv("PRINT_PEAK") != "" {
		fmt.Println(PeakBytes())
		return
	}
	const size = 128 << 20
	held := slices.Repeat([]byte{1}, size)
	cmd := exec.Command(os.Args[0], "-test.run="+t.Name())
	cmd.Env = append(os.Environ(), "PRINT_PEAK=1")
	out, err := cmd.Output()
	runtime.KeepAlive(held)
	var child int64
	if _, scanErr := fmt.Sscan(string(out), &child); err != nil || scanErr != nil || child == 0 || child >= size || PeakBytes() < size {
		t.Errorf("the parent has %d bytes, and the child says %q (%v)", PeakBytes(), out, err)
	}
}
