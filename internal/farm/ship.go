package farm

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A shipper copies each published result to a remote folder once.
type shipper struct {
	*worker
	target  remote
	mu      sync.Mutex
	shipped *ledger
}

func newShipper(w *worker) *shipper {
	return &shipper{worker: w, target: remote{tool: w.opts.Via, address: w.opts.Ship}, shipped: newLedger(filepath.Join(w.out, shippedName))}
}

// entry tells a result from an earlier one of the same name that a user has
// removed, and counts for one target only. It returns "" for what is no result.
func (s *shipper) entry(name string) string {
	receipt, err := look(filepath.Join(s.results(), name), receiptName)
	if err != nil {
		return ""
	}
	return digest(s.target.address, name, receipt.modified.UnixNano())
}

func (s *shipper) ship(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	names, err := namesIn(s.results())
	if err := cmp.Or(err, s.shipped.catchUp()); err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		entry := s.entry(name)
		return entry == "" || s.shipped.entries[entry]
	})
	for batch := range slices.Chunk(names, batchFiles) {
		if err := s.shipBatch(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// shipBatch sends the receipts last, so that one at the target vouches for its folder.
func (s *shipper) shipBatch(ctx context.Context, names []string) error {
	var payload, receipts, entries []string
	for _, name := range names {
		files, err := filesBelow(filepath.Join(s.results(), name))
		if err != nil {
			return err
		}
		for _, file := range files {
			if file != receiptName {
				payload = append(payload, filepath.Join(name, file))
			}
		}
		receipts, entries = append(receipts, filepath.Join(name, receiptName)), append(entries, s.entry(name))
	}
	for _, files := range [][]string{payload, receipts} {
		if err := s.send(ctx, files); err != nil {
			return err
		}
	}
	if err := s.shipped.add(entries); err != nil || !s.opts.RemoveShipped {
		return err
	}
	for _, file := range payload {
		if err := os.Remove(filepath.Join(s.results(), file)); err != nil && !gone(err) {
			return err
		}
	}
	return nil
}

// send uploads a folder of links to the files. Given a list of names instead,
// rclone would pass over any that it cannot spell, and still report success.
func (s *shipper) send(ctx context.Context, files []string) error {
	if len(files) == 0 {
		return nil
	}
	outbox := filepath.Join(s.staging(), s.name, "outbox")
	defer os.RemoveAll(outbox)
	for _, file := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(outbox, file)), 0o777); err != nil {
			return err
		}
		if err := linkOrCopy(filepath.Join(s.results(), file), filepath.Join(outbox, file)); err != nil {
			return err
		}
	}
	if err := s.target.upload(ctx, outbox, files, s.opts.RemoveShipped); err != nil {
		return err
	}
	// Had this worker been taken for dead meanwhile, part of the folder would be gone.
	if sent, err := filesBelow(outbox); err != nil || len(sent) != len(files) {
		return cmp.Or(err, errLost)
	}
	return nil
}
