package journal

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestOneWriterAtATimeWithoutKernelLocks(t *testing.T) {
	withLocks := setLock
	setLock = func(*os.File, int16) error { return syscall.ENOSYS }
	defer func() { setLock = withLocks }()
	path := filepath.Join(t.TempDir(), "journal")
	first, err := Open(path, testFormat, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, err = Open(path, testFormat, nil)
	if busy, ok := errors.AsType[*BusyError](err); !ok || busy.Holder != thisProcess(false).String() {
		t.Fatalf("a second writer got %v", err)
	}
	first.Close()

	ended := exec.Command("true")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	here, elsewhere := thisProcess(false), holder{Host: "n2", Process: 1, Boot: "another"}
	here.Process = ended.Process.Pid
	for dead, renewed := range map[holder]time.Time{here: time.Now(), elsewhere: time.Now().Add(-leaseTime + time.Second)} {
		lease, _ := json.Marshal(dead)
		if err := errors.Join(os.WriteFile(leasePath(path), lease, 0o666), os.Chtimes(leasePath(path), renewed, renewed)); err != nil {
			t.Fatal(err)
		}
		w, err := Open(path, testFormat, nil)
		if err != nil {
			t.Fatalf("after the death of %v: %v", dead, err)
		}
		if dead == elsewhere && time.Since(renewed) < leaseTime-heartbeat/10 {
			t.Error("a lease from another node was taken before it ran out")
		}
		w.Close()
	}
}
