// Package remote runs a script on the host that has its data.
//
// The client starts the server through ssh, and each sends the other a tar stream. The server leaves
// the job to a supervisor that outlives the connection, so a client that sends the same request again
// finds it running or done. The job's folder goes once the client has the results.
package remote

import (
	"archive/tar"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/record/status"
)

const protocolVersion = 1

// The entries of the streams. The client sends a request, the script, files, "start" and at last
// "received". The server sends output, files and an ending.
const (
	requestEntry  = "request"
	scriptEntry   = "script"
	startEntry    = "start"
	receivedEntry = "received"
	stdoutEntry   = "stdout"
	stderrEntry   = "stderr"
	endingEntry   = "ending"
	filePrefix    = "files/"
)

// maxMessageBytes limits a request or an ending.
const maxMessageBytes = 4 << 20

type request struct {
	Version        int
	Job            string
	Name           string
	Args           []string
	DryRun, Detach bool
	Sent           map[string]stamp `json:",omitempty"` // the server fills it in
}

type stamp struct{ Size, Modified int64 }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

type ending struct {
	Running    bool
	Status     int
	InputBytes int64
	// Cause says why the server ended the job. It is kept out of the job's output, which a limit discards.
	Cause string `json:",omitempty"`
}

type sender struct{ *tar.Writer }

func (s sender) bytes(name string, data []byte) error {
	if err := s.WriteHeader(&tar.Header{Name: name, Size: int64(len(data))}); err != nil {
		return err
	}
	_, err := s.Write(data)
	return cmp.Or(err, s.Flush())
}

func (s sender) json(name string, value any) error {
	data, err := json.Marshal(value)
	return cmp.Or(err, s.bytes(name, data))
}

// file sends a plain file, a folder or a link.
func (s sender) file(folder fs.FS, name string, info fs.FileInfo) error {
	header := &tar.Header{Name: filePrefix + name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
	var err error
	switch info.Mode().Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
		return s.WriteHeader(header)
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = fs.ReadLink(folder, name)
		return cmp.Or(err, s.WriteHeader(header))
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	f, err := folder.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	header.Size = info.Size()
	if err = s.WriteHeader(header); err == nil {
		_, err = io.CopyN(s, f, header.Size)
	}
	return err
}

func readJSON(from io.Reader, value any) error {
	return json.NewDecoder(io.LimitReader(from, maxMessageBytes)).Decode(value)
}

// isOwnName reports whether a path stays in its folder, and out of the state kept there.
func isOwnName(name string) bool {
	return filepath.IsLocal(name) && !strings.HasPrefix(filepath.Clean(name)+"/", status.StateDir+"/")
}

// receiveFile puts an entry under root, under a temporary name that publish then changes.
func receiveFile(root *os.Root, header *tar.Header, content io.Reader, publish func(temp, name string) error) error {
	name, ok := strings.CutPrefix(header.Name, filePrefix)
	if !ok || !isOwnName(name) {
		return fmt.Errorf("%q: not a name inside the folder", name)
	}
	if header.Typeflag == tar.TypeDir {
		return root.MkdirAll(name, 0o777)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	temp := files.TempName(name)
	defer root.Remove(temp) //nolint:errcheck // it is gone if all went well
	if header.Typeflag == tar.TypeSymlink {
		if info, err := root.Lstat(name); err == nil && info.Mode().Type() != fs.ModeSymlink {
			return fmt.Errorf("%s: is a link there and a file here; move the file away, and run the same command", name)
		}
		return cmp.Or(root.Symlink(header.Linkname, temp), root.Rename(temp, name))
	}
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode).Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	if err = cmp.Or(err, f.Close(), root.Chtimes(temp, time.Time{}, header.ModTime)); err != nil {
		return err
	}
	return publish(temp, name)
}
