package doctor

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/mpi"
)

const (
	probePrefix  = ".terasweep-doctor-"
	probeBytes   = 16 << 20
	smallScratch = 4 << 30
)

type scratchFacts struct {
	Path           string
	Trouble        string
	Disk           files.Disk
	BytesPerSecond float64
}

func probeScratch(dir string) scratchFacts {
	facts := scratchFacts{Path: dir}
	var err error
	if facts.BytesPerSecond, err = writeSpeed(dir); err == nil {
		facts.Disk, err = files.DiskOf(dir)
	}
	if err != nil {
		facts.Trouble = reason(err)
	}
	return facts
}

func writeSpeed(dir string) (float64, error) {
	// Runs create their scratch folder, so a missing one is no fault.
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return 0, err
	}
	file, err := os.CreateTemp(dir, probePrefix)
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	data := make([]byte, probeBytes)
	_, _ = rand.Read(data) // some filesystems compress zeros
	start := time.Now()
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	return probeBytes / time.Since(start).Seconds(), err
}

func reason(err error) string {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err.Error()
	}
	return err.Error()
}

func checkScratch(nodes []node) Finding {
	const elsewhere = "point --scratch or TMPDIR at a folder on each node's own disk"
	for _, n := range nodes {
		if s := n.ranks[0].Scratch; s.Trouble != "" {
			broken := where(nodes, func(r rankFacts) bool { return r.Scratch.Trouble != "" })
			return Finding{"scratch", Fault, fmt.Sprintf("%s cannot be written on %s: %s", s.Path, some(broken), s.Trouble), elsewhere}
		}
	}
	fullest := least(nodes, func(r rankFacts) int64 { return r.Scratch.Disk.Free })
	slowest := least(nodes, func(r rankFacts) float64 { return r.Scratch.BytesPerSecond })
	s := fullest.ranks[0].Scratch
	detail := fmt.Sprintf("%s: %s, %s free, writes %.0f MB/s", s.Path, s.Disk.Kind, say.Bytes(s.Disk.Free), slowest.ranks[0].Scratch.BytesPerSecond/1e6)
	if len(nodes) > 1 {
		detail += fmt.Sprintf(" (the fullest is %s, the slowest %s)", fullest.name, slowest.name)
	}
	switch {
	case s.Disk.Network:
		return Finding{"scratch", Warning, detail + "; it is reached over the network", elsewhere}
	case s.Disk.InMemory:
		return Finding{"scratch", Warning, detail + "; its files take up the job's memory", elsewhere + ", or ask for more memory"}
	case s.Disk.Free < smallScratch:
		return Finding{"scratch", Warning, detail + "; that is little room", "free some space, or " + elsewhere + "; --dry-run prints what a run needs"}
	}
	return Finding{"scratch", OK, detail, ""}
}

// checkSharing finds out which nodes see rank 0's folders. It is collective.
func checkSharing(world *mpi.World, opts Options) []Finding {
	var findings []Finding
	for _, dir := range opts.Folders {
		blind, err := nodesBlindTo(world, dir)
		if absolute, err := filepath.Abs(dir); err == nil {
			dir = absolute
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			findings = append(findings, Finding{"folders", Fault, dir + " does not exist", "check the path, or create it"})
		case err != nil:
			findings = append(findings, Finding{"folders", Warning, dir + " cannot be written: " + reason(err), "keep outputs (-o) elsewhere"})
		case blind != nil:
			findings = append(findings, Finding{"folders", Warning, fmt.Sprintf("%s is not shared with %s, so its files must travel over MPI", dir, some(blind)),
				"work on a shared filesystem where there is one; a farm needs one"})
		case len(world.Nodes()) == 1:
			findings = append(findings, Finding{"folders", OK, dir + " can be written", ""})
		default:
			findings = append(findings, Finding{"folders", OK, fmt.Sprintf("%s is shared by all %d nodes", dir, len(world.Nodes())), ""})
		}
	}
	if blind, err := nodesBlindTo(world, opts.Scratch); err == nil && len(blind) < len(world.Nodes())-1 {
		findings = append(findings, Finding{"folders", Warning, "the scratch folder " + opts.Scratch + " is shared between nodes, so staging gains nothing",
			"point --scratch or TMPDIR at a folder on each node's own disk"})
	}
	return findings
}

// nodesBlindTo names, on rank 0, the nodes that do not see a file it makes in dir.
func nodesBlindTo(world *mpi.World, dir string) (blind []string, err error) {
	name := probePrefix + rand.Text()
	if world.Rank() == 0 {
		err = os.WriteFile(filepath.Join(dir, name), nil, 0o666)
		defer os.Remove(filepath.Join(dir, name))
	}
	_, unseen := os.Stat(filepath.Join(dir, ranks.Broadcast(world, name)))
	seen := ranks.Gather(world, unseen == nil)
	if world.Rank() != 0 || err != nil {
		return nil, err
	}
	for _, n := range world.Nodes() {
		if !seen[n.Ranks[0]] {
			blind = append(blind, n.Name)
		}
	}
	return blind, nil
}
