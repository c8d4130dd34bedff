package earth

import (
	"context"
	"fmt"

	"github.com/terasweep/terasweep/internal/earth/collect"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/jobfile"
)

// byOverflight sorts geolocation files by the swaths that they serve.
func byOverflight[T any](items []T, path func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, item := range items {
		if name, ok := granule.ParseName(path(item)); ok && granule.IsGeolocation(name.Product) {
			key := granule.Overflight(path(item))
			groups[key] = append(groups[key], item)
		}
	}
	delete(groups, "")
	return groups
}

// findGeolocation looks up the files that place a product's swaths. Those that the job does not name need not exist.
func (p *pipeline) findGeolocation(ctx context.Context, product *jobfile.Product) (map[string][]collect.Granule, error) {
	g := product.Geolocation
	if g == nil {
		return nil, nil
	}
	found, err := p.lookUp(ctx, p.search(), g, indexName)
	if err != nil && !product.MayLackGeolocation {
		return nil, fmt.Errorf("%s: %s: %w", g.SourcePlace, g.ShortName, err)
	}
	return byOverflight(found, func(g collect.Granule) string { return g.Name }), nil
}
