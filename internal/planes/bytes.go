package planes

// SubtractMean sets dst to row less the mean of left and above, rounded down: PNG's Average filter.
func SubtractMean(dst, row, left, above []uint8) {
	row, left, above = row[:len(dst)], left[:len(dst)], above[:len(dst)]
	for i := subtractMeanVector(dst, row, left, above); i < len(dst); i++ {
		dst[i] = row[i] - uint8((uint(left[i])+uint(above[i]))>>1)
	}
}

// Reverse turns a row round.
func Reverse(row []uint8) {
	for i := reverseVector(row); i < len(row)/2; i++ {
		row[i], row[len(row)-1-i] = row[len(row)-1-i], row[i]
	}
}
