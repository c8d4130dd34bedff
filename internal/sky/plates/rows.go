package plates

// Each of these runs AVX2 assembly on as much of a row as fills whole vectors, and Go that gives
// the same bits on the rest.

// lanes is the number of floats in a vector.
const lanes = 8

// correctRow multiplies row by base + t*slope, which holds the gain, and applies the rest of the tone.
func correctRow(row, base, slope []float32, t float32, tone *tone) {
	base, slope = base[:len(row)], slope[:len(row)]
	for i := correctVector(row, base, slope, t, tone); i < len(row); i++ {
		v := float32(row[i]*(base[i]+float32(t*slope[i]))) + tone.Offset
		if v > tone.Knee {
			v += float32(tone.Bend * (v - tone.Knee))
		}
		if v > tone.White {
			v = tone.White
		}
		row[i] = v
	}
}

// dampRow damps the noise of row, whose left neighbours start at beside. A pixel next to a NaN is kept.
func dampRow(row, below, beside, above []float32, tone *tone) {
	below, beside, above = below[:len(row)], beside[:len(row)+2], above[:len(row)]
	for i := dampVector(row, below, beside, above, tone); i < len(row); i++ {
		excess := row[i] - float32(0.25*((below[i]+above[i])+(beside[i]+beside[i+2])))
		if excess > -infinity {
			row[i] -= float32(tone.Damping * min(max(excess, -tone.Grain), tone.Grain))
		}
	}
}

// weighColumns gives the weighted sum and the largest number of each column of a box. The assembly
// also uses the spare capacity of sums and peaks, so that a narrow box is whole vectors.
func weighColumns(sums, peaks, pixels []float32, stride int, down []float32) {
	for i := weighVector(sums, peaks, pixels, stride, down); i < len(sums); i++ {
		sums[i], peaks[i] = 0, -infinity
		for y, weight := range down {
			v := pixels[y*stride+i]
			if sums[i] += float32(weight * v); v > peaks[i] {
				peaks[i] = v
			}
		}
	}
}
