package hips

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"

	"github.com/terasweep/terasweep/internal/format/fits"
)

// mocDepth makes the coverage's cells 64 pixels wide, an eighth of the deepest tiles.
const mocDepth = 3

// A moc is a multi-order coverage map (IVOA MOC 2.0), held as ranges of the cells of one order.
type moc struct {
	Order  int
	Ranges [][2]int64 // half open and ascending
}

// add takes a range that comes after all so far.
func (m *moc) add(first, end int64) {
	if last := len(m.Ranges) - 1; last >= 0 && m.Ranges[last][1] == first {
		m.Ranges[last][1] = end
		return
	}
	m.Ranges = append(m.Ranges, [2]int64{first, end})
}

// meets reports whether any part of a cell, of the map's order or a coarser one, is covered.
func (m *moc) meets(c Cell) bool {
	shift := 2 * (m.Order - c.Order)
	i := sort.Search(len(m.Ranges), func(i int) bool { return m.Ranges[i][1] > c.Index<<shift })
	return i < len(m.Ranges) && m.Ranges[i][0] < (c.Index+1)<<shift
}

func (m *moc) skyFraction() float64 {
	var cells int64
	for _, r := range m.Ranges {
		cells += r[1] - r[0]
	}
	return float64(cells) / float64(int64(faces)<<(2*m.Order))
}

// uniq cuts the ranges into the largest cells that fit, and numbers each 4 * 4^order + index.
func (m *moc) uniq() (numbers []int64) {
	for _, r := range m.Ranges {
		for first := r[0]; first < r[1]; {
			up := min(bits.TrailingZeros64(uint64(first))/2, (bits.Len64(uint64(r[1]-first))-1)/2, m.Order)
			numbers = append(numbers, 4<<(2*(m.Order-up))+first>>(2*up))
			first += 1 << (2 * up)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// file is the NUNIQ form, with the cards of MOC 1 too, since readers of both versions take that.
func (m *moc) file() []byte {
	numbers := m.uniq()
	content := fits.Header{fits.Card("SIMPLE", true), fits.Card("BITPIX", 8), fits.Card("NAXIS", 0), fits.Card("EXTEND", true)}.Blocks()
	content = append(content, fits.Header{
		fits.Card("XTENSION", "BINTABLE"), fits.Card("BITPIX", 8), fits.Card("NAXIS", 2), fits.Card("NAXIS1", 8), fits.Card("NAXIS2", len(numbers)),
		fits.Card("PCOUNT", 0), fits.Card("GCOUNT", 1), fits.Card("TFIELDS", 1), fits.Card("TFORM1", "1K"), fits.Card("TTYPE1", "UNIQ"),
		fits.Card("MOCVERS", "2.0"), fits.Card("MOCDIM", "SPACE"), fits.Card("ORDERING", "NUNIQ"), fits.Card("COORDSYS", "C"),
		fits.Card("MOCORD_S", m.Order), fits.Card("MOCTOOL", builderName), fits.Card("MOCTYPE", "IMAGE"),
		fits.Card("PIXTYPE", "HEALPIX"), fits.Card("MOCORDER", m.Order),
	}.Blocks()...)
	for _, number := range numbers {
		content = binary.BigEndian.AppendUint64(content, uint64(number))
	}
	return fits.Pad(content)
}
