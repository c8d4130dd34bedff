package files

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// A Disk is a mounted filesystem. One of an unknown kind is neither local nor networked.
type Disk struct {
	Kind                     string
	Local, Network, InMemory bool
	Free, Size               int64 // bytes; Free is what an ordinary user may take
}

// DiskOf describes the filesystem that holds path.
func DiskOf(path string) (Disk, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return Disk{}, &fs.PathError{Op: "statfs", Path: path, Err: err}
	}
	d := kindOf(uint32(stat.Type))
	d.Free, d.Size = int64(stat.Bavail)*stat.Bsize, int64(stat.Blocks)*stat.Bsize
	return d, nil
}

func kindOf(magic uint32) Disk {
	switch magic {
	case unix.EXT4_SUPER_MAGIC:
		return Disk{Kind: "ext4", Local: true}
	case unix.XFS_SUPER_MAGIC:
		return Disk{Kind: "XFS", Local: true}
	case unix.BTRFS_SUPER_MAGIC:
		return Disk{Kind: "Btrfs", Local: true}
	case unix.OVERLAYFS_SUPER_MAGIC:
		return Disk{Kind: "overlay", Local: true}
	case 0x2fc12fc1:
		return Disk{Kind: "ZFS", Local: true}
	case unix.TMPFS_MAGIC:
		return Disk{Kind: "tmpfs", Local: true, InMemory: true}
	case unix.NFS_SUPER_MAGIC:
		return Disk{Kind: "NFS", Network: true}
	case unix.CEPH_SUPER_MAGIC:
		return Disk{Kind: "CephFS", Network: true}
	case unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return Disk{Kind: "SMB", Network: true}
	case 0x0bd00bd0:
		return Disk{Kind: "Lustre", Network: true}
	case 0x47504653:
		return Disk{Kind: "GPFS", Network: true}
	case 0x19830326:
		return Disk{Kind: "BeeGFS", Network: true}
	case 0xaad7aaea:
		return Disk{Kind: "PanFS", Network: true}
	case unix.FUSE_SUPER_MAGIC:
		return Disk{Kind: "FUSE"}
	}
	return Disk{Kind: "unknown filesystem"}
}
