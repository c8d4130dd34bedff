package tilefile

import (
	"fmt"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/netcdf"
)

// quickLook is the variable of a block that holds its part of the map's picture, by rows.
const quickLook = "quick_look"

func (t *Tile) writeBlock(path string) error {
	attributes, data := t.header()
	first, cells := t.Variables[0], LookCells(t.Grid)
	look := make([]float64, len(cells))
	if first.Stored != nil {
		first.Stored[0].Gather(0, 1, cells, look)
		first.Encoding.Decode(look)
	} else {
		for i, cell := range cells {
			look[i] = first.Layers[0][cell]
		}
	}
	data = append(data, array.Data{Values: array.From(array.Float32, look...), Variable: array.Variable{
		Name: quickLook, Kind: array.Float32, Dims: []array.Dim{{Name: quickLook + "_cell", Size: len(look)}}, Attributes: array.Attributes{array.Text("of", first.Name)},
	}})
	err := netcdf.WriteChunked(path, attributes, data, func(file *netcdf.Chunks) error {
		cols, rows := t.Grid.Shape()
		for _, v := range t.Variables {
			packer := newChunkPacker(v.Encoding, cols, rows)
			for layer := range v.Layers {
				chunks := chunksOf(v, layer, 0, 0, cols, rows)
				for i, chunk := range chunks {
					col, row := chunkCorner(chunk)
					chunks[i].Packed = packer.pack(v, layer, row*cols+col, cols, cols-col, rows-row)
				}
				if err := file.Write(v.Name, chunks); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// chunksOf lists the chunks of a rectangle that starts on a chunk's corner.
func chunksOf(v Variable, layer, left, top, cols, rows int) (chunks []netcdf.Chunk) {
	for row := top; row < top+rows; row += netcdf.ChunkSide {
		for col := left; col < left+cols; col += netcdf.ChunkSide {
			start := []int{layer, row, col}
			if len(v.Layers) == 1 {
				start = start[1:]
			}
			chunks = append(chunks, netcdf.Chunk{Start: start})
		}
	}
	return chunks
}

func chunkCorner(c netcdf.Chunk) (col, row int) {
	return c.Start[len(c.Start)-1], c.Start[len(c.Start)-2]
}

// A chunkPacker makes the chunks of one variable.
type chunkPacker struct {
	netcdf.Packer
	encoding      Encoding
	cols, rows    int
	stored, blank array.Array
}

// newChunkPacker takes the shape of the whole image.
func newChunkPacker(e Encoding, cols, rows int) *chunkPacker {
	p := &chunkPacker{encoding: e}
	p.rows, p.cols = netcdf.ChunkShape(rows, cols)
	p.stored, p.blank = array.New(e.Kind, p.cols*p.rows), e.Blank(p.cols)
	return p
}

// pack takes up to a chunk's columns and rows from a layer, from a cell on. Its rows are stride apart. It gives nil if they have no data.
func (p *chunkPacker) pack(v Variable, layer, first, stride, cols, rows int) []byte {
	cols, empty := min(cols, p.cols), true
	for row := range p.rows {
		stored := p.stored.Bytes[row*len(p.blank.Bytes):][:len(p.blank.Bytes)]
		if row >= rows || cols < p.cols {
			copy(stored, p.blank.Bytes)
		}
		switch at, size := first+row*stride, p.stored.Kind.Size(); {
		case row >= rows:
		case v.Stored != nil:
			copy(stored, v.Stored[layer].Bytes[at*size:][:cols*size])
		default:
			p.stored.Pack(row*p.cols, v.Layers[layer][at:][:cols], p.encoding.Scale, p.encoding.Offset, p.encoding.Fill)
		}
		empty = empty && string(stored) == string(p.blank.Bytes)
	}
	if empty {
		return nil
	}
	return p.Pack(p.stored)
}

// LookShape is that of a grid's part in the quick look of its map.
func LookShape(g grids.Grid) (cols, rows int) {
	stride := g.Map.LookStride()
	cols, rows = g.Shape()
	return (cols + stride - 1) / stride, (rows + stride - 1) / stride
}

// LookCells picks a block's cells for the quick look of its map.
func LookCells(g grids.Grid) []int32 {
	stride := g.Map.LookStride()
	cols, rows := g.Shape()
	across, down := LookShape(g)
	look := make([]int32, 0, across*down)
	for i := range down {
		row := min(i*stride+stride/2, rows-1)
		for k := range across {
			look = append(look, int32(row*cols+min(k*stride+stride/2, cols-1)))
		}
	}
	return look
}

// PlaceLook copies a block's part into the quick look of its map, which it makes if that is nil.
func PlaceLook(whole []float32, g grids.Grid, part []float32) []float32 {
	width, height := LookShape(grids.Grid{Tile: grids.Whole, Map: g.Map})
	if whole == nil {
		whole = slices.Repeat([]float32{float32(math.NaN())}, width*height)
	}
	stride := g.Map.LookStride()
	col, row := g.Corner()
	across, down := LookShape(g)
	for i := range down {
		copy(whole[(row/stride+i)*width+col/stride:], part[i*across:][:across])
	}
	return whole
}
