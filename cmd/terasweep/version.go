package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/viewer"
	"github.com/terasweep/terasweep/mpi"
)

const release = "0.1.0"

func addVersion(root *cobra.Command) {
	root.Version = release
	cobra.AddTemplateFunc("describeBuild", describeBuild)
	root.SetVersionTemplate("terasweep {{.Version}}\n{{describeBuild}}")
}

func describeBuild() string {
	vectors := "none (portable Go)"
	switch {
	case planes.AVX512:
		vectors = "AVX2 and AVX-512"
	case planes.AVX2:
		vectors = "AVX2"
	}
	engine := "not built in"
	if version := viewer.EmbeddedEngine(); version != "" {
		engine = "WorldWide Telescope " + version
	}
	return fmt.Sprintf("commit:  %s\nMPI:     %s\nvectors: %s\nviewer:  %s\nGo:      %s %s/%s\n",
		commit(), mpi.Library(), vectors, engine, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func commit() string {
	settings := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			settings[setting.Key] = setting.Value
		}
	}
	name := fmt.Sprintf("%.12s", cmp.Or(settings["vcs.revision"], "unknown"))
	if settings["vcs.modified"] == "true" {
		name += " with changes"
	}
	return name
}
