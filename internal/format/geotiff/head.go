package geotiff

import (
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"
)

// HeadBytes hold the first directory of most files.
const HeadBytes = 4096

// MayNeed reports whether one of an image's [SidecarNames] is worth asking a server for. An image whose head
// shows a grid and a system needs no world file or .prj, and has capitals in its sidecars' endings only if it has in its own.
// Of a head that is no TIFF's it assumes that.
func MayNeed(image string, head []byte, sidecar string) bool {
	if Recognize(head) && !isPlaced(head) {
		return true
	}
	ending, extension := strings.TrimPrefix(sidecar, image), filepath.Ext(image)
	if extension != strings.ToLower(extension) {
		ending = strings.ToLower(ending)
	}
	return slices.Contains(auxEndings, ending) || slices.Contains(maskEndings, ending)
}

// isPlaced looks among the tags of the first directory, as far as the head holds them.
func isPlaced(head []byte) bool {
	const leastKeys = 4 * (1 + 3) // numbers: a header, the kinds of model and raster, and a system
	var order binary.ByteOrder = binary.LittleEndian
	if head[0] == 'M' {
		order = binary.BigEndian
	}
	// number gives 0 beyond the head.
	number := func(at, size uint64) uint64 {
		switch length := uint64(len(head)); {
		case at > length || size > length-at:
			return 0
		case size == 2:
			return uint64(order.Uint16(head[at:]))
		case size == 4:
			return uint64(order.Uint32(head[at:]))
		}
		return order.Uint64(head[at:])
	}
	word, countSize := uint64(4), uint64(2)
	if number(2, 2) == 43 { // BigTIFF
		word, countSize = 8, 8
	}
	directory, counts := number(word, word), map[uint64]uint64{}
	for i := range min(number(directory, countSize), HeadBytes) {
		entry := directory + countSize + i*(4+2*word)
		counts[number(entry, 2)] = number(entry+4, word)
	}
	return counts[keysTag] >= leastKeys && (counts[pixelScaleTag] >= 2 && counts[tiePointTag] >= 6 || counts[transformationTag] == 16)
}
