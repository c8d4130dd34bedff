#!/usr/bin/env bash
# Runs Open MPI's mpirun across several nodes that exist only inside this machine, and vanish with it.
#
#   scripts/test-nodes.sh DIR NODES RANKS_PER_NODE [MPIRUN_OPTION...] PROGRAM [ARG...]
#
# The nodes are n1, n2 and so on. Each has its own host name, network and /dev/shm, and sees DIR/nK
# at DIR/local, which stands for its own disk. They share the rest of the filesystem.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
self=$(realpath "${BASH_SOURCE[0]}")

case ${1:?usage: $0 DIR NODES RANKS_PER_NODE PROGRAM [ARG...]} in
  --agent) # mpirun's ssh: NODE WORD...
    exec ip netns exec "$2" unshare --uts --ipc "$self" --boot "${@:2}"
    ;;
  --boot)
    hostname "$2"
    mount --bind "$TEST_NODES_DIR/$2" "$TEST_NODES_DIR/local"
    mount -t tmpfs tmpfs /dev/shm
    exec sh -c "${*:3}"
    ;;
  --inside)
    export TEST_NODES_DIR=$2
    hostname head
    mount -t tmpfs tmpfs /run
    printf '127.0.0.1 localhost\n10.77.0.254 head\n' >/run/hosts
    ip -batch - <<<$'link set lo up\nlink add switch type bridge\naddress add 10.77.0.254/24 dev switch\nlink set switch up'
    hosts=
    for ((i = 1; i <= $3; i++)); do
      mkdir -p "$2/n$i" "$2/local"
      echo "10.77.0.$i n$i" >>/run/hosts
      ip -batch - <<<"netns add n$i
        link add port$i type veth peer name eth0 netns n$i
        link set port$i master switch up"
      ip -netns "n$i" -batch - <<<"link set lo up
        address add 10.77.0.$i/24 dev eth0
        link set eth0 up"
      hosts+=,n$i:$4
    done
    mount --bind /run/hosts /etc/hosts
    # mpirun splits the agent's command at spaces, which the checkout's path may have.
    ln -s "$self" /run/agent
    # Clusters have the same host names, so in one /tmp each would remove the others' session folders.
    export OMPI_MCA_orte_tmpdir_base=/run
    exec mpirun --allow-run-as-root --mca plm_rsh_agent "/run/agent --agent" --mca plm_rsh_no_tree_spawn 1 --mca pml ob1 \
      --mca btl_vader_single_copy_mechanism none --bind-to none -H "${hosts#,}" -n $(($3 * $4)) "${@:5}"
    ;;
  *)
    exec unshare --map-root-user --net --mount --uts "$self" --inside "$(realpath -m "$1")" "${@:2}"
    ;;
esac
