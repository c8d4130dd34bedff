package ranks

import (
	"maps"
	"slices"

	"github.com/terasweep/terasweep/mpi"
)

const tagDelivery = 29999

// Deliver sends each parcel to the rank that is its key, and returns the parcels for this rank in the order of their
// senders. Only ranks that have something for each other exchange messages. The values must hold no pointers.
func Deliver[T any](world *mpi.World, parcels map[int][]T, err error) ([][]T, error) {
	type route struct{ from, to int32 }
	var routes []route
	for _, to := range slices.Sorted(maps.Keys(parcels)) {
		routes = append(routes, route{int32(world.Rank()), int32(to)})
	}
	routes, err = Concat(world, routes, err)
	if err != nil {
		return nil, err
	}
	var sends []*mpi.Request
	for to, parcel := range parcels {
		if to != world.Rank() {
			sends = append(sends, world.Isend(to, tagDelivery, memoryOf(parcel)))
		}
	}
	var received [][]T
	for _, r := range routes {
		switch {
		case int(r.to) != world.Rank():
		case r.from == r.to:
			received = append(received, parcels[world.Rank()])
		default:
			data, _ := world.Recv(int(r.from), tagDelivery)
			received = append(received, valuesOf[T](data))
		}
	}
	for _, send := range sends {
		send.Wait()
	}
	return received, nil
}

// Collect is [Concat] for rank 0 alone. The other ranks get none.
func Collect[T any](world *mpi.World, values []T, err error) ([]T, error) {
	if err = Agree(world, err); err != nil || world.Size() == 1 {
		return values, err
	}
	return valuesOf[T](slices.Concat(world.Gather(0, memoryOf(values))...)), nil
}
