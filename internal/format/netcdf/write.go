package netcdf

// #include "binding.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/clib"
)

// Write makes a netCDF-4 file, and any missing folders. Variables of two or more
// dimensions are compressed. The same content gives the same bytes.
func Write(path string, attributes array.Attributes, variables []array.Data) error {
	return write(path, attributes, variables, func(string) error { return nil })
}

func write(path string, attributes array.Attributes, variables []array.Data, finish func(temp string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp := files.TempName(path)
	defer os.Remove(temp)
	err := library.Do(func() error {
		var id C.int
		if err := check(C.dl_nc_create(cPath(temp), C.NC_NETCDF4, &id)); err != nil {
			return err
		}
		return cmp.Or(writeAll(id, attributes, variables), check(C.dl_nc_close(id)))
	})
	if err == nil {
		err = finish(temp)
	}
	if err != nil {
		return cmp.Or(diskError(temp), err)
	}
	return os.Rename(temp, path)
}

// diskError finds the errno that HDF5 hides, such as that of a full disk, by writing on where it stopped.
func diskError(path string) error {
	const moreThanAChunk = 4 << 20
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		_, err = file.Write(make([]byte, moreThanAChunk))
		err = cmp.Or(err, file.Sync(), file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write: %w", errors.Unwrap(err))
	}
	return nil
}

func writeAll(id C.int, attributes array.Attributes, variables []array.Data) error {
	if err := writeAttributes(id, C.NC_GLOBAL, attributes); err != nil {
		return err
	}
	dims := map[string]C.int{}
	for i := range variables {
		if err := define(id, &variables[i], dims); err != nil {
			return fmt.Errorf("%s: %w", variables[i].Name, err)
		}
	}
	for i, v := range variables {
		if v.Values.Bytes == nil {
			continue
		}
		if err := check(C.dl_nc_put_var(id, C.int(i), v.Values.Pointer())); err != nil {
			return fmt.Errorf("%s: %w", v.Name, err)
		}
	}
	return nil
}

func define(id C.int, v *array.Data, known map[string]C.int) error {
	rank := len(v.Dims)
	dims := make([]C.int, rank+1)
	for i, d := range v.Dims {
		if _, ok := known[d.Name]; !ok {
			if err := check(C.dl_nc_def_dim(id, cString(d.Name), C.size_t(d.Size), &dims[i])); err != nil {
				return err
			}
			known[d.Name] = dims[i]
		}
		dims[i] = known[d.Name]
	}
	var variable C.int
	if err := check(C.dl_nc_def_var(id, cString(v.Name), types[v.Kind], C.int(rank), &dims[0], &variable)); err != nil {
		return err
	}
	if rank >= 2 {
		err := cmp.Or(check(C.dl_nc_def_var_chunking(id, variable, C.NC_CHUNKED, sizes(chunkShape(v)))),
			check(C.dl_nc_def_var_deflate(id, variable, 1, 1, 1)))
		if err != nil {
			return err
		}
	}
	return writeAttributes(id, variable, v.Attributes)
}

// chunkShape is whole rows of one image, few enough to stay in the cache, or a square if the values come as chunks.
func chunkShape(v *array.Data) []int {
	const values = 150_000
	shape, rank := v.Shape(), len(v.Dims)
	for i := range rank - 2 {
		shape[i] = 1
	}
	if v.Values.Bytes == nil {
		shape[rank-2], shape[rank-1] = ChunkShape(shape[rank-2], shape[rank-1])
		return shape
	}
	chunks := (shape[rank-2]*shape[rank-1] + values - 1) / values
	shape[rank-2] = (shape[rank-2] + chunks - 1) / chunks
	return shape
}

func writeAttributes(id, variable C.int, attributes array.Attributes) error {
	for _, a := range attributes {
		kind, n, values := types[a.Values.Kind], a.Values.Len(), a.Values.Pointer()
		if a.Values.Kind == 0 {
			kind, n, values = C.NC_CHAR, len(a.Text), clib.String(a.Text)
		}
		if err := check(C.dl_nc_put_att(id, variable, cString(a.Name), kind, C.size_t(n), values)); err != nil {
			return fmt.Errorf("attribute %s: %w", a.Name, err)
		}
	}
	return nil
}

// EditGlobalText passes each global character attribute of a file through edit, and
// stores those that change, in place. Edit must not lengthen the text.
func EditGlobalText(path string, edit func(string) string) error {
	return library.Do(func() error {
		var id C.int
		if err := check(C.dl_nc_open(cPath(path), C.NC_WRITE, &id)); err != nil {
			return err
		}
		attributes, err := readAttributes(id, C.NC_GLOBAL)
		for _, a := range attributes {
			var kind C.nc_type
			C.dl_nc_inq_att(id, C.NC_GLOBAL, cString(a.Name), &kind, nil)
			if text := edit(a.Text); err == nil && kind == C.NC_CHAR && text != a.Text {
				err = writeAttributes(id, C.NC_GLOBAL, array.Attributes{array.Text(a.Name, text)})
			}
		}
		return cmp.Or(err, check(C.dl_nc_close(id)))
	})
}
