// Package ranks is what ranks do together: agree on an error, share a value, and divide work among
// themselves and their threads. Every function that takes a world is collective.
package ranks

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/mpi"
)

// Agree gives every rank the error of the lowest rank that has one.
func Agree(world *mpi.World, err error) error {
	_, err = exchange(world, nil, err)
	return err
}

// Do calls step on rank 0, and gives every rank its error.
func Do(world *mpi.World, step func() error) error {
	var err error
	if world.Rank() == 0 {
		err = step()
	}
	return Agree(world, err)
}

// Once calls step on rank 0, and gives every rank its result, which must suit [Encode].
func Once[T any](world *mpi.World, step func() (T, error)) (value T, err error) {
	err = Do(world, func() error {
		value, err = step()
		return err
	})
	if err != nil {
		return value, err
	}
	return Broadcast(world, value), nil
}

// Broadcast returns rank 0's value.
func Broadcast[T any](world *mpi.World, value T) T {
	if world.Rank() != 0 {
		return mustDecode[T](world.Bcast(0, nil))
	}
	if world.Size() > 1 {
		world.Bcast(0, Encode(value))
	}
	return value
}

// Gather returns every rank's value on rank 0, and nil elsewhere.
func Gather[T any](world *mpi.World, value T) []T {
	if world.Size() == 1 {
		return []T{value}
	}
	return decodeAll[T](world.Gather(0, Encode(value)))
}

// Allgather returns every rank's value.
func Allgather[T any](world *mpi.World, value T) []T {
	if world.Size() == 1 {
		return []T{value}
	}
	return decodeAll[T](world.Allgather(Encode(value)))
}

// Concat joins all ranks' values in rank order, and agrees on an error in the same exchange. It copies
// memory as it is, so the values must hold no pointers.
func Concat[T any](world *mpi.World, values []T, err error) ([]T, error) {
	if world.Size() == 1 {
		return values, exit.Shared(err)
	}
	data, err := exchange(world, memoryOf(values), err)
	return valuesOf[T](data), err
}

func memoryOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

func valuesOf[T any](data []byte) []T {
	values := make([]T, len(data)/int(unsafe.Sizeof(*new(T))))
	copy(memoryOf(values), data)
	return values
}

// exchange sends each rank's exit status, and then its data or its error's text.
func exchange(world *mpi.World, data []byte, err error) ([]byte, error) {
	if world.Size() == 1 {
		return data, exit.Shared(err)
	}
	message := append([]byte{exit.Done}, data...)
	if err != nil {
		message = append([]byte{byte(exit.Status(err))}, exit.Text(err)...)
	}
	parts := world.Allgather(message)
	for rank, part := range parts {
		switch {
		case part[0] == exit.Done:
			parts[rank] = part[1:]
		case rank == world.Rank():
			return nil, exit.Shared(err)
		default:
			return nil, exit.Shared(exit.With(int(part[0]), errors.New(string(part[1:]))))
		}
	}
	return slices.Concat(parts...), nil
}

// LeadsNode reports whether this is the first rank of its node. It is not collective.
func LeadsNode(world *mpi.World) bool {
	return world.Nodes()[world.NodeOf(world.Rank())].Ranks[0] == world.Rank()
}
