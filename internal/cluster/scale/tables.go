package scale

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/table"
)

const (
	totalsName = "scaling.csv"
	phasesName = "phases.csv"
)

func (c curve) writeTables(dir string) error {
	totals := [][]string{{"ranks", "threads", "oversubscribed", "wall_s", "speedup", "efficiency", "compute_s", "wait_s", "io_s",
		"core_hours", "serial_fraction", "runs", "slowest_s", "size", "host"}}
	phases := [][]string{{"ranks", "threads", "oversubscribed", "phase", "wall_s", "speedup", "efficiency", "compute_s", "wait_s", "io_s"}}
	for _, p := range c.points {
		ranks, threads, crowded := strconv.Itoa(p.Ranks), strconv.Itoa(p.Threads), strconv.FormatBool(p.crowded)
		sum := p.allPhases()
		if len(p.Phases) == 0 {
			sum = phase{Compute: math.NaN(), Wait: math.NaN(), IO: math.NaN()}
		}
		totals = append(totals, []string{ranks, threads, crowded, cell(p.Wall), cell(c.totalSpeedUp(p)), cell(c.efficiency(p)),
			cell(sum.Compute), cell(sum.Wait), cell(sum.IO), cell(p.coreHours()), cell(c.serialFraction(p)),
			strconv.Itoa(p.runs), cell(p.slowest), p.Size, p.Host})
		for _, ph := range p.Phases {
			speedUp := c.phaseSpeedUp(p, ph.Name)
			phases = append(phases, []string{ranks, threads, crowded, ph.Name, cell(ph.Wall), cell(speedUp), cell(speedUp / c.ideal(p)),
				cell(ph.Compute), cell(ph.Wait), cell(ph.IO)})
		}
	}
	return errors.Join(writeCSV(filepath.Join(dir, totalsName), totals), writeCSV(filepath.Join(dir, phasesName), phases))
}

// cell leaves a value that is not defined empty.
func cell(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

func writeCSV(path string, rows [][]string) error {
	return files.Write(path, func(file *os.File) error {
		w := table.NewWriter(file, rows[0]...)
		for _, row := range rows[1:] {
			w.Row(row...)
		}
		return w.Flush()
	})
}
