package main

import (
	"errors"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
)

// sizeVar defines a flag that takes a number of bytes with its unit.
func sizeVar(flags *pflag.FlagSet, bytes *int64, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		size, err := humanize.ParseBytes(text)
		if err != nil || size > math.MaxInt64 {
			return errors.New("give a size such as 500MiB or 20GiB")
		}
		*bytes = int64(size)
		return nil
	})
}
