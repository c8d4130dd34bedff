#!/usr/bin/env bash
# Makes a synthetic survey of the whole sky, and turns it into a seamless pyramid under mpirun.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PATH:/usr/lib64/openmpi/bin
# Containers run as root, and may have one core.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none

run() {
  printf '\n$ %s\n' "$*" >&2
  "$@"
}

run mpirun -n 2 bin/terasweep synth sky --level 4 --truth-every 0 -o demo/survey
# Evening out the plates would remove most of the seams before the stitch, and leave the viewer little to compare.
run mpirun -n 2 bin/terasweep sky --plates demo/survey/plates.csv --no-even --level 4 -o demo/sky

cat >&2 <<END

The demo sky is synthetic. To see it with and without its seams, on either side of a slider:

  bin/terasweep view demo/sky
END
