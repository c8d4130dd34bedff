package loop_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/events/loop"
)

// grammar has the forms of a number, a condition, a particle, a list of particles and any value.
// The first few of each end the recursion.
var grammar = map[string][]string{
	"$N": {"x", "2", "event", "MET_pt", "$N + $N", "-$N", "pt($P)", "mass($P, $P)", "dR($P, $P)", "mt($P, $P)", "count($L)", "sum($L.pt)", "max($L, $N)",
		"min($N, $N)", "$N default $N", "if $C then $N else $N", "$L.pt[$N]", "sf($N)", "mean($N for j in $L)", "int($N)", "f($V)", "$V", "j.pt", "it.eta"},
	"$C": {"x > 1", "true", "false", "MET.pt < 25", "$N < $N", "not $C", "$C and $C", "$P == $P", "exists($V)", "any($C for j in $L)", "all($L, $C)", "$V"},
	"$P": {"MET", "Jet[0]", "Muon[-1]", "ptetaphim(1, 2, 3, 4)", "$L[$N]", "argmax($L, $N)", "sum($L)", "$P + $P", "$N * $P", "$P default $P",
		"if $C then $P else $P", "pxpypze($N, $N, 1, 1)", "j", "$V"},
	"$L": {"Jet", "Muon", "Track", "[MET]", "$L where $C", "j in $L where $C", "$L except $V", "concat($L, $V)", "combinations($L, 2)", "product($L, $L)",
		"sort($L, $N)", "first($L, $N)", "$P for j in $L", "flatten($L for j in $L)", "if $C then $L else $L", "[$P, $P]", "$L default $L", "$V"},
	"$V": {"Jet_pt", "1", "missing", `"text"`, "$N", "$C", "$P", "$L", "$L.pt", "approach($P, $P)", "$N for j in $L", "[$V, $V]", "$V[0]"},
}

var symbol = regexp.MustCompile(`\$[A-Z]`)

func expand(random *rand.Rand, text string, depth int) string {
	return symbol.ReplaceAllStringFunc(text, func(name string) string {
		forms := grammar[name]
		if depth <= 0 {
			forms = forms[:4]
		}
		return "(" + expand(random, forms[random.IntN(len(forms))], depth-1-random.IntN(2)) + ")"
	})
}

// Mutating bytes seldom gets past the parser. These analyses all do, and so reach the compiler and the machine.
func TestRandomAnalysesRunOrAreRefused(t *testing.T) {
	statements := strings.Split(`emit $V|cut $C;hist h(2, 0, 9, [0, 1]) = $N, $N weight $N|weight $N;hist h(2, 0, 9) = $V|cut $C;skim "a.root": a = $V, b = $L|`+
		`define Jet.y = $N;emit Jet.y|vary v: Jet.pt *= $N;hist h(2, 0, 9) = $N|calibrate Jet_pt = $V;emit Jet.pt|calibrate x = $V;emit $N|`+
		`define d = $V;vary v: d = $V;hist h(2, 0, 9) = d`, "|")
	source, tree := threeEvents(t)
	rounds, ran := 3000, 0
	if os.Getenv("TERASWEEP_LONG") != "" {
		rounds = 100_000
	}
	for seed := range uint64(rounds) {
		random := rand.New(rand.NewPCG(seed, 1))
		text := "table sf([0, 1, 2]) = [3, 4];define f(v) = v;" + expand(random, statements[random.IntN(len(statements))], 4)
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("%s\npanics: %v", text, cause)
				}
			}()
			_, _, err := run(t, source, tree, strings.ReplaceAll(text, ";", "\n"))
			if _, isMistake := errors.AsType[*lang.Error](err); err == nil {
				ran++
			} else if !isMistake && !errors.Is(err, loop.ErrEvent) {
				t.Errorf("%s\nfails: %v", text, err)
			}
		}()
	}
	if ran < rounds/5 {
		t.Errorf("only %d of %d analyses ran", ran, rounds)
	}
}
