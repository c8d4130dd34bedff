package web

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/portal/job"
)

// A fingerprint changes with a script, and with any served file that the script could read.
type fingerprint struct {
	digest  string
	goodFor time.Time // by when a reader of values should look again
}

// fingerprintOf spends at most a twentieth of the time on looking, unless it is to look afresh.
func (s *server) fingerprintOf(script string, afresh bool) string {
	began := time.Now()
	if known, ok := s.fingerprints.Get(script); ok && !afresh && began.Before(known.goodFor) {
		return known.digest
	}
	digest := digestInputs(script, s.queue.Data)
	s.fingerprints.Add(script, fingerprint{digest, time.Now().Add(20 * time.Since(began))})
	return digest
}

var (
	// absolutePath matches a path up to the first character that the shell might expand.
	absolutePath = regexp.MustCompile(`/[\pL\pN_.+/-]*`)
	// wanders matches what can make a path lead elsewhere than below its start.
	wanders = regexp.MustCompile(`\.\./|/\.\.|cd +\.\.|dirname|\$\{[^}]*[%/#:]|\b(sed|tr|cut|awk|eval|source|xargs|read|mapfile|cat|rev|printf|python3?)\b`)
)

// digestInputs covers the served files whose paths start with one that the script writes out, so a wildcard
// or a variable covers all that it might stand for. Where that could miss a file, it covers all the served data.
func digestInputs(script string, shares []job.Share) string {
	starts := writtenPaths(script, shares)
	if starts != nil && !wanders.MatchString(script) {
		if digest, complete := digestBelow(script, starts, shares); complete {
			return digest
		}
	}
	digest, _ := digestBelow(script, []string{"/"}, shares)
	return digest
}

// writtenPaths lists the starts of paths in a script that may lead into a share.
func writtenPaths(script string, shares []job.Share) (starts []string) {
	for _, at := range absolutePath.FindAllStringIndex(script, -1) {
		start := path.Clean(script[at[0]:at[1]])
		// A bare slash is a root only where a word starts, and not in $folder/$name.
		if start == "/" && at[0] > 0 && !strings.ContainsRune(" \t\n=(", rune(script[at[0]-1])) {
			continue
		}
		if slices.ContainsFunc(shares, func(s job.Share) bool { return overlap("/"+s.Name+"/", start) }) {
			starts = append(starts, start)
		}
	}
	return starts
}

func overlap(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// digestBelow is not complete if it meets a link to a folder, or one that only a sandbox can follow.
func digestBelow(script string, starts []string, shares []job.Share) (digest string, complete bool) {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q\n", script)
	complete = true
	for _, share := range shares {
		// The slash enters a share that is itself a link.
		_ = filepath.WalkDir(share.Folder+"/", func(onDisk string, e fs.DirEntry, err error) error {
			name := path.Join("/", share.Name, strings.TrimPrefix(onDisk, share.Folder))
			switch {
			case err != nil: // a job cannot read it either
			case !slices.ContainsFunc(starts, func(start string) bool { return overlap(name, start) }):
				if e.IsDir() {
					return fs.SkipDir
				}
			case e.IsDir():
				fmt.Fprintf(sum, "%q\n", name)
			default:
				complete = stampFile(sum, name, onDisk) && complete
			}
			return nil
		})
	}
	return hex.EncodeToString(sum.Sum(nil)), complete
}

// stampFile reports whether the name leads to a file.
func stampFile(sum hash.Hash, name, onDisk string) bool {
	info, err := os.Stat(onDisk)
	if err != nil || info.IsDir() {
		target, _ := os.Readlink(onDisk)
		fmt.Fprintf(sum, "%q %q\n", name, target)
		return false
	}
	stat := info.Sys().(*syscall.Stat_t)
	fmt.Fprintf(sum, "%q %d %d %d\n", name, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
	return true
}
