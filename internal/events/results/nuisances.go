package results

import (
	"regexp"
	"strings"
)

// A nuisance is a parameter of the fit, and the variations at its standard deviation. If down is 0, up is mirrored.
type nuisance struct {
	name     string
	up, down int
}

// sided matches jes_up in any letter case, and jesUp.
var sided = regexp.MustCompile(`^(.+?)((?i:_up|_down)|Up|Down)$`)

// sideOf splits a variation's name. The side is "up", "down" or empty.
func sideOf(name string) (stem, side string) {
	parts := sided.FindStringSubmatch(name)
	if parts == nil {
		return name, ""
	}
	return parts[1], strings.ToLower(strings.TrimPrefix(parts[2], "_"))
}

// nuisances pairs the variations. Modifiers of one name share a parameter, so each gets a name of its own.
func (r *Results) nuisances() (all []nuisance) {
	bySide := map[[2]string]int{}
	for v, name := range r.Variations {
		stem, side := sideOf(name)
		bySide[[2]string{stem, side}] = v
	}
	taken := map[string]bool{signalStrength: true}
	for v, name := range r.Variations {
		stem, _ := sideOf(name)
		up, down := bySide[[2]string{stem, "up"}], bySide[[2]string{stem, "down"}]
		if v == 0 || r.isMember(v) || v == down && up > 0 {
			continue
		}
		n := nuisance{name: name, up: v}
		if v == up && down > 0 {
			n = nuisance{stem, up, down}
		}
		for taken[n.name] {
			n.name += "_"
		}
		taken[n.name], all = true, append(all, n)
	}
	return all
}
