package libzstd

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// Unzstd would hide a faulty frame, as it then takes the original.
func TestFramesWithTreesApartHoldTheSameBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, floats := range []int{6000, 16_000, 30_000} {
		var plain []byte
		for range floats {
			plain = binary.BigEndian.AppendUint32(plain, math.Float32bits(float32(random.ExpFloat64())))
		}
		for _, isOneSegment := range []bool{false, true} {
			encoder, _ := zstd.NewWriter(nil, zstd.WithAllLitEntropyCompression(true), zstd.WithSingleSegment(isOneSegment))
			frame, out := encoder.EncodeAll(plain, nil), make([]byte, len(plain))
			if changed, isChanged := withTreeApart(nil, frame); !isChanged || !unpack(out, changed) || !bytes.Equal(out, plain) {
				t.Errorf("%d floats, changed: %v, differ", floats, isChanged)
			}
			for at := range 200 {
				damaged := bytes.Clone(frame)
				damaged[at] ^= 1 << (at % 8)
				if Unzstd(out, frame[:at]) || Unzstd(out, damaged) && !bytes.Equal(out, plain) {
					t.Errorf("damage at byte %d passes", at)
				}
			}
		}
	}
}
