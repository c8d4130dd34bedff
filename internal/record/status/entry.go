package status

import "math"

// An Entry leads to a task's last attempt. It is one word, since a phase may have millions. From the top, it holds
// the attempt's offset in the journal, its size as the upper half of a float32, and two flags.
type Entry uint64

const (
	succeededFlag Entry = 1 << iota
	// Claimed is for a running phase to mark the slots that it has given out.
	Claimed
	sizeShift   = 2
	offsetShift = sizeShift + 16
)

func newEntry(offset, bytes int64, succeeded bool) Entry {
	e := Entry(offset)<<offsetShift | Entry(math.Float32bits(float32(bytes))>>16)<<sizeShift
	if succeeded {
		e |= succeededFlag
	}
	return e
}

// Offset is 0 if there has been no attempt.
func (e Entry) Offset() int64 { return int64(e >> offsetShift) }

// Succeeded also says that damage took none of the attempt's Output records.
func (e Entry) Succeeded() bool { return e&succeededFlag != 0 }

// bytes counts the attempt's Output records too, to within a hundredth.
func (e Entry) bytes() int64 { return int64(math.Float32frombits(uint32(e>>sizeShift) << 16)) }
