package collect

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/files/fetch"
	"github.com/terasweep/terasweep/internal/ranks"
)

// each makes one lookup for every item, a few at once, and joins what they find in the items' order.
func each[T any](ctx context.Context, parallel int, items []T, look func(context.Context, T) ([]Granule, error)) ([]Granule, error) {
	found := make([][]Granule, len(items))
	err := ranks.Each(ctx, parallel, len(items), func(i int) (err error) {
		found[i], err = look(ctx, items[i])
		return err
	})
	return slices.Concat(found...), err
}

// listServer takes an address as a folder, as a folder and a pattern with *, or as a file.
func (s Search) listServer(ctx context.Context, source Source) ([]Granule, error) {
	// Files of one name in dated folders are kept apart by the part of the address that varies.
	pattern, _, _ := strings.Cut(source.URL, "?")
	varies := strings.IndexByte(pattern, '{')
	host := strings.IndexByte(pattern, '@') // what comes before is a login
	named := func(address, folder string) Granule {
		g := Granule{Name: fetch.Name(address), URL: address}
		if _, isMODIS := granule.ParseName(g.Name); !isMODIS && varies > host && varies < len(folder) {
			g.Name = path.Join(strings.ReplaceAll(strings.Trim(folder[varies:], "/"), "/", "-"), g.Name)
		}
		return g
	}
	withSidecars := func(address, folder string, listed map[string]string) Granule {
		g := named(address, folder)
		g.listed = listed[fetch.Name(address)] != ""
		for _, name := range granule.SidecarNames(fetch.Name(address)) {
			if listed[name] != "" {
				g.Sidecars = append(g.Sidecars, named(listed[name], folder))
			}
		}
		return g
	}
	var listings sync.Map // by folder, a function that lists it once
	beside := func(ctx context.Context, folder string) map[string]string {
		list, _ := listings.LoadOrStore(folder, sync.OnceValue(func() map[string]string {
			addresses, _ := s.Client.List(ctx, folder) // the folder of a single file need not be open to listing
			return byName(addresses)
		}))
		return list.(func() map[string]string)()
	}
	return each(ctx, s.Parallel, s.expand(source.URL, source.Period), func(ctx context.Context, place string) (found []Granule, err error) {
		location, _, _ := strings.Cut(place, "?")
		query := place[len(location):]
		folder, glob := path.Split(location)
		if !strings.Contains(glob, "*") {
			if name := fetch.Name(place); granule.HasDataSuffix(name) {
				var listed map[string]string
				if granule.SidecarNames(name) != nil {
					listed = beside(ctx, folder+query)
				}
				return []Granule{withSidecars(place, folder, listed)}, nil
			}
			folder, glob = location, "*"
		}
		addresses, err := s.Client.List(ctx, folder+query)
		if isNotFound(err) && place != source.URL {
			return nil, nil // not every date has a folder
		} else if err != nil {
			return nil, err
		}
		listed := byName(addresses)
		for _, address := range addresses {
			if matches, _ := path.Match(glob, fetch.Name(address)); matches && granule.HasDataSuffix(fetch.Name(address)) {
				found = append(found, withSidecars(address, folder, listed))
			}
		}
		return found, nil
	})
}

func byName(addresses []string) map[string]string {
	listed := make(map[string]string, len(addresses))
	for _, address := range addresses {
		listed[fetch.Name(address)] = address
	}
	return listed
}
