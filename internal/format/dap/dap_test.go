package dap

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/internal/testkit"
)

// counting opens a file whose variable v holds its own flat indexes.
func counting(t *testing.T, shape [3]int, conversion string) *Dataset {
	v := array.Variable{Name: "v", Kind: array.Int32, Dims: []array.Dim{{Name: "z", Size: shape[0]}, {Name: "y", Size: shape[1]}, {Name: "x", Size: shape[2]}}}
	values := make([]float64, shape[0]*shape[1]*shape[2])
	for i := range values {
		values[i] = float64(i)
	}
	path := filepath.Join(t.TempDir(), "counting.nc")
	if err := netcdf.Write(path, nil, []array.Data{{Variable: v, Values: array.From(v.Kind, values...)}}); err != nil {
		t.Fatal(err)
	}
	// NCO rewrites it in a format, with attributes of odd sizes and a record variable that needs padding.
	convert := `ncks -O $2 "$1" "$1" && ncap2 -O -s 'odd[$z]=1s; odd@a={1s,2s,3s}; global@b=1.0' "$1" "$1"`
	testkit.Finish(t, exec.Command("sh", "-c", convert, "-", path, conversion)).Expect(t, 0)
	d, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	return d
}

// The shapes put the edge of a block along each dimension.
func TestAnySliceHasItsValues(t *testing.T) {
	for conversion, shape := range map[string][3]int{
		"-4": {90, 41, 73}, "-4 --cnk_plc=all --cnk_dmn z,37 --cnk_dmn y,20": {80, 61, 73},
		"-3 --mk_rec_dmn z": {70, 41, 73}, "-6": {2, 500, 301}, "-5 --mk_rec_dmn z": {3, 40, 2100}, "-3": {1, 2, blockValues + 999},
	} {
		d := counting(t, shape, conversion)
		rapid.Check(t, func(t *rapid.T) {
			constraint, want := "v", []int32{0}
			for _, size := range shape {
				first := rapid.IntRange(0, size-1).Draw(t, "first")
				last := size - 1 - rapid.IntRange(0, size-1-first).Draw(t, "from the end")
				if rapid.Bool().Draw(t, "whole") {
					first, last = 0, size-1
				}
				stride := rapid.OneOf(rapid.Just(1), rapid.IntRange(1, size+1)).Draw(t, "stride")
				constraint += fmt.Sprintf("%%5B%d:%d:%d]", first, stride, last)
				var next []int32
				for _, outer := range want {
					for i := first; i <= last; i += stride {
						next = append(next, outer*int32(size)+int32(i))
					}
				}
				want = next
			}
			var sent bytes.Buffer
			answer, err := d.Answer("dods", constraint)
			if err == nil {
				err = answer.Write(&sent)
			}
			if err != nil || answer.Length != int64(sent.Len()) {
				t.Fatalf("%s: %d of %d bytes: %v", constraint, sent.Len(), answer.Length, err)
			}
			_, data, _ := bytes.Cut(sent.Bytes(), []byte("\nData:\n"))
			count := int32(len(want))
			if encoded, _ := binary.Append(nil, binary.BigEndian, slices.Concat([]int32{count, count}, want)); !bytes.Equal(data, encoded) {
				t.Fatalf("%s has other values", constraint)
			}
		})
	}
}
