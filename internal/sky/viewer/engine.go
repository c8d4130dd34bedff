package viewer

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/terasweep/terasweep/internal/user/exit"
)

// engineFolder also holds the npm archive if scripts/engine.sh ran before the build.
//
//go:embed engine
var engineFolder embed.FS

//go:embed engine/pin.txt
var enginePin string

const (
	engineScript  = "package/src/index.js"
	maxEngineSize = 8 << 20
)

func pinnedEngine() (version, checksum string) {
	version, checksum, _ = strings.Cut(strings.TrimSpace(enginePin), " ")
	return version, checksum
}

func engineArchiveName() string {
	version, _ := pinnedEngine()
	return "wwtelescope-engine-" + version + ".tgz"
}

// EmbeddedEngine is the version of the engine in this binary, or "" if it was built without one.
func EmbeddedEngine() string {
	archive, err := engineFolder.Open("engine/" + engineArchiveName())
	if err != nil {
		return ""
	}
	defer archive.Close()
	version, _ := pinnedEngine()
	return version
}

// loadEngine returns the engine's script from the npm archive at path or, if path is "", from the embedded one.
func loadEngine(path string) ([]byte, error) {
	version, checksum := pinnedEngine()
	fetch := "npm pack @wwtelescope/engine@" + version
	var source io.ReadCloser
	var err error
	if path == "" {
		path = "engine/" + engineArchiveName()
		if source, err = engineFolder.Open(path); err != nil {
			return nil, exit.BadInputf("this binary was built without the WorldWide Telescope engine; "+
				"build it with make build, or run %q and pass --engine %s", fetch, engineArchiveName())
		}
	} else if source, err = os.Open(path); err != nil {
		return nil, exit.BadInputf("--engine: %w", err)
	}
	defer source.Close()
	archive, err := io.ReadAll(io.LimitReader(source, maxEngineSize))
	if err != nil {
		return nil, exit.BadInputf("--engine: %w", err)
	}
	if fmt.Sprintf("%x", sha256.Sum256(archive)) != checksum {
		return nil, exit.BadInputf("%s: not the archive of engine %s (its checksum differs); get it with %q", path, version, fetch)
	}
	return unpack(archive, engineScript)
}

func unpack(archive []byte, name string) ([]byte, error) {
	inflated, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	for files := tar.NewReader(inflated); ; {
		header, err := files.Next()
		if err != nil {
			return nil, fmt.Errorf("looking for %s in the engine's archive: %w", name, err)
		}
		if header.Name == name {
			return io.ReadAll(files)
		}
	}
}
