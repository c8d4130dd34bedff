package jobs_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/terasweep/terasweep/jobs"
)

// Stored folders depend on this spelling.
func TestKeysKeepTheirSpelling(t *testing.T) {
	type renamed struct{ column int }
	spell := func(r renamed) jobs.Literal { return jobs.Struct("a.Tile", "H", r.column, "Name", "é\n") }
	got := jobs.Key("s", -1, uint64(255), 0.5, true, []string{"x"}, []int(nil), jobs.List("[]a.Tile", []renamed{{1}, {2}}, spell), jobs.List("[]a.Tile", nil, spell))
	const text = "\"s\"\x00-1\x000xff\x000.5\x00true\x00[]string{\"x\"}\x00[]int(nil)\x00" +
		`[]a.Tile{a.Tile{H:1, Name:"é\n"}, a.Tile{H:2, Name:"é\n"}}` + "\x00[]a.Tile(nil)\x00"
	if want := fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
