package fastpng

import (
	"bytes"
	"compress/flate"
	"io"
	"math/rand/v2"
	"testing"
)

func TestStandardInflaterReadsSkewedDataAndRunsOfEveryLength(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 40 {
		var data []byte
		for run := range 20 * round {
			data = append(data, make([]byte, run*(round%2))...)
			for range random.IntN(600) {
				data = append(data, byte(random.ExpFloat64()*float64(round*round)/20))
			}
		}
		finalBlock := []byte{3, 0}
		got, err := io.ReadAll(flate.NewReader(bytes.NewReader(append(deflate(nil, data), finalBlock...))))
		if err != nil || !bytes.Equal(got, data) {
			t.Fatalf("round %d: %d of %d bytes, %v", round, len(got), len(data), err)
		}
	}
}
