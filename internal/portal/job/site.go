package job

import (
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/sandbox"
)

// A Site is what the operator offers every job.
type Site struct {
	Data     []Share
	Software []string // folders that jobs see under their own paths, besides the system's
	Sources  []string // the addresses below which earth jobs may download
	Threads  int
	Limits   sandbox.Limits
}

// A Share is a folder that jobs see as /Name.
type Share struct{ Name, Folder string }

var (
	shareName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	reserved  = strings.Fields("bin dev etc job lib lib64 proc sbin tmp usr")
)

// ParseShare reads FOLDER:/NAME, or FOLDER, which keeps its last name.
func ParseShare(text string) (Share, error) {
	folder, name := text, ""
	if colon := strings.LastIndexByte(text, ':'); colon >= 0 {
		folder, name = text[:colon], strings.Trim(text[colon+1:], "/")
	}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return Share{}, err
	}
	if name == "" {
		name = filepath.Base(folder)
	}
	if !shareName.MatchString(name) || slices.Contains(reserved, name) {
		return Share{}, fmt.Errorf("write FOLDER:/NAME, with a name of letters, digits and _.- that is none of %s", strings.Join(reserved, ", "))
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return Share{}, fmt.Errorf("%s is not a folder", folder)
	}
	return Share{name, folder}, nil
}

// Share finds one by name.
func (s Site) Share(name string) (Share, bool) {
	i := slices.IndexFunc(s.Data, func(share Share) bool { return share.Name == name })
	if i < 0 {
		return Share{}, false
	}
	return s.Data[i], true
}

// Box is a sandbox with the site's software and data.
func (s Site) Box() sandbox.Box {
	box := sandbox.Box{Limits: s.Limits}
	var search string
	for _, folder := range s.Software {
		box.Mounts = append(box.Mounts, sandbox.Mount{From: folder, To: folder})
		search += filepath.Join(folder, "bin") + ":"
	}
	for _, share := range s.Data {
		box.Mounts = append(box.Mounts, sandbox.Mount{From: share.Folder, To: "/" + share.Name})
	}
	box.Env = []string{"PATH=" + search + "/usr/local/bin:/usr/bin:/bin:" + path.Dir(sandbox.Self), "HOME=/tmp", "TMPDIR=/tmp", "LANG=C.UTF-8"}
	return box
}

// allows reports whether an address lies below one of the sources.
func (s Site) allows(address string) bool {
	wanted, err := url.Parse(address)
	if err != nil || wanted.User != nil || strings.Contains(wanted.Path, "..") || strings.ContainsAny(wanted.Path, `%\`) {
		return false
	}
	return slices.ContainsFunc(s.Sources, func(source string) bool {
		listed, err := url.Parse(source)
		return err == nil && listed.Scheme == wanted.Scheme && strings.EqualFold(listed.Host, wanted.Host) &&
			strings.HasPrefix(wanted.Path+"/", strings.TrimSuffix(listed.Path, "/")+"/")
	})
}

// The job's folders, as its command sees them.
const (
	insideWork   = "/job/work"
	insideOut    = "/job/out"
	insideScript = "/job/script"
)

// box adds the job's own folders to the site's sandbox.
func (f Folder) box(site Site, writable bool) sandbox.Box {
	box := site.Box()
	box.Dir, box.Folder = insideWork, string(f)
	// These come first, since software may lie below /tmp.
	box.Mounts = append([]sandbox.Mount{
		{From: f.Path(work), To: insideWork, Writable: writable},
		{From: f.Path(out), To: insideOut, Writable: writable},
		{From: f.Path(submitted), To: insideScript},
		{From: f.Path(scratch), To: "/tmp", Writable: true},
		{From: f.Path(scratch), To: "/dev/shm", Writable: true},
	}, box.Mounts...)
	return box
}
