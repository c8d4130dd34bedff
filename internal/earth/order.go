// Package earth turns satellite granules and reanalyses into sinusoidal tiles or maps, and runs jobs that
// collect them, reproject them, derive a quantity for each tile and day, and summarise it.
package earth

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/terasweep/terasweep/internal/earth/collect"
	"github.com/terasweep/terasweep/internal/earth/derive"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/isolate"
	"github.com/terasweep/terasweep/internal/earth/region"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/internal/earth/summary"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
)

// ReaderCommand is the hidden subcommand that must call [ServeReads].
const ReaderCommand = "earth-reader"

// readLimit ends a library that a damaged file has sent into a loop.
const readLimit = 30 * time.Minute

// An order is a task's data. One of its fields is set.
type order struct {
	Fetch          *collect.Granule    `json:",omitempty"`
	Survey         *regrid.Recipe      `json:",omitempty"`
	Compose        *regrid.TileDay     `json:",omitempty"`
	ET             *derive.TileDay     `json:",omitempty"`
	DeriveCommand  *deriveCommand      `json:",omitempty"`
	CheckOutput    *grids.Grid         `json:",omitempty"`
	Reduce         *summary.TilePeriod `json:",omitempty"`
	SummaryCommand *userCommand        `json:",omitempty"`
	Place          *ReprojectFlags     `json:",omitempty"`
	Cut            *cut                `json:",omitempty"`
	Assemble       *tilefile.Assembly  `json:",omitempty"`
	Export         *tilefile.Export    `json:",omitempty"`

	Stage Stage `json:",omitempty"` // of the last two, which several stages need
}

// data is JSON because, unlike gob, that gives the same bytes in every run.
func (o order) data() []byte {
	data, _ := json.Marshal(o) // it holds nothing that cannot be encoded
	return data
}

// A request is an order for a reader, with the task's paths on this node.
type request struct {
	Order           json.RawMessage
	Inputs, Outputs []string
}

// readers run the orders that open HDF4 or netCDF files.
type readers struct{ isolate.Pool }

func newReaders() *readers {
	collectLater()
	return &readers{isolate.Pool{Args: []string{ReaderCommand}}}
}

// collectLater raises the heap at which the collector first runs, since its early cycles are 7% of the time for one tile.
func collectLater() { planes.SetBallast(16 << 20) }

func (r *readers) run(ctx context.Context, w *jobs.Work) ([]byte, error) {
	return r.call(ctx, request{w.Data, w.Inputs, w.Outputs})
}

func (r *readers) call(ctx context.Context, q request) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, readLimit, fmt.Errorf("the reader was still busy after %v", readLimit))
	defer cancel()
	message, _ := encoded(q, nil)
	result, err := r.Call(ctx, message)
	if _, badFile := errors.AsType[*isolate.FileError](err); badFile {
		err = jobs.Permanent(err)
	}
	return result, err
}

// ask has a reader work out something of the user's settings, outside any task.
func ask[T any](ctx context.Context, r *readers, o order) (value T, err error) {
	data, err := r.call(ctx, request{Order: o.data()})
	if ctx.Err() != nil {
		return value, context.Cause(ctx)
	} else if err != nil {
		return value, exit.With(exit.BadInput, err)
	}
	return decoded[T](data)
}

// ServeReads makes this process a reader for the one that started it.
func ServeReads() {
	// Its heap is pixels, which cost nothing to scan. By default it would double between collections; now it grows by half and 24 MiB.
	debug.SetGCPercent(50)
	planes.SetBallast(48 << 20)
	var granules regrid.Reader
	var polygons region.Cache
	isolate.Serve(func(message []byte, reading func(string)) ([]byte, error) {
		q, err := decoded[request](message)
		if err != nil {
			return nil, err
		}
		var o order
		if err := json.Unmarshal(q.Order, &o); err != nil {
			return nil, err
		}
		granules.Reading = reading
		switch {
		case o.Survey != nil:
			return encoded(granules.Survey(granule.PartOf(q.Inputs[0], q.Inputs[1:]), *o.Survey))
		case o.Place != nil:
			return encoded(o.Place.placement())
		case o.Cut != nil:
			return encoded(o.Cut.tiling())
		case o.Assemble != nil:
			return encoded(o.Assemble.Run(q.Inputs, q.Outputs))
		case o.Export != nil:
			return encoded(true, o.Export.Run(q.Inputs[0], q.Outputs[0]))
		case o.Compose != nil:
			return encoded(granules.Compose(*o.Compose, q.Inputs, q.Outputs))
		case o.ET != nil:
			return encoded(true, o.ET.Run(q.Inputs, q.Outputs, reading))
		case o.CheckOutput != nil:
			reading(q.Inputs[0])
			return encoded(true, derive.CheckOutput(q.Inputs[0], *o.CheckOutput))
		}
		return encoded(o.Reduce.Run(q.Inputs, q.Outputs, &polygons, reading))
	})
}

func encoded(value any, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = gob.NewEncoder(&out).Encode(value)
	return out.Bytes(), err
}

func decoded[T any](data []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}

// await returns a task's result, or else why the task failed. An error means that the phase has ended.
func await[T any](ctx context.Context, q *jobs.Queue, task int) (value T, failure string, err error) {
	result, err := q.Wait(ctx, task)
	if err != nil {
		return value, "", err
	} else if result.Err != nil {
		return value, result.Err.Error(), nil
	}
	value, err = decoded[T](result.Data)
	return value, "", err
}
