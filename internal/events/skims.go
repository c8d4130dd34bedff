package events

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"

	"github.com/terasweep/terasweep/internal/format/parquet"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/user/say"
)

// A skim is a file of selected events.
type skim struct {
	File   string // within the run folder
	Schema root.Schema
}

func (s skim) isParquet() bool { return path.Ext(s.File) == ".parquet" }

// pack compresses events into a block of the skim's format.
func (s skim) pack(entries int, columns []root.Column) any {
	if s.isParquet() {
		return parquet.Pack(s.Schema.Fields, entries, columns)
	}
	return s.Schema.Pack(entries, columns)
}

// join writes the skim from its parts, with the generated sums, and says what it holds.
func (s skim) join(ctx context.Context, out *os.File, parts []string, sums map[string]float64) (string, error) {
	if s.isParquet() {
		w, metadata := parquet.NewWriter(out, s.Schema.Fields), map[string]string{}
		for name, sum := range sums {
			metadata[name] = strconv.FormatFloat(sum, 'f', -1, 64)
		}
		err := eachBlock(ctx, parts, w.Append)
		return say.Plural(int(w.Rows), "event", "events"), cmp.Or(err, w.Close(metadata))
	}
	w := root.NewWriter(out)
	tree := w.Tree(s.Schema)
	err := eachBlock(ctx, parts, tree.Append)
	tree.Close()
	if err == nil && len(sums) > 0 && s.Schema.Path != runsTree {
		err = writeRuns(w, sums)
	}
	return say.Plural(tree.Entries(), "event", "events"), cmp.Or(err, w.Close())
}

func eachBlock[Block any](ctx context.Context, parts []string, use func(Block) error) error {
	return eachPart(ctx, parts, func(part *os.File) error {
		for blocks := gob.NewDecoder(bufio.NewReader(part)); ; {
			var block Block
			if err := blocks.Decode(&block); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return fmt.Errorf("%s: %w; delete it and run again", part.Name(), err)
			}
			if err := use(block); err != nil {
				return err
			}
		}
	})
}
