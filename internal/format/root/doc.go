// Package root reads TTrees from ROOT files in bulk, straight from baskets into columns.
//
// A ROOT file is a heap of records, each with a key in front. A tree's record lists its branches and
// where their baskets lie, and a basket holds one branch's values, big-endian, for a range of entries.
// Open and File.Tree read that list. A Reader then needs only the branches in use, which are plain
// data that can be stored or sent to another rank.
//
// A branch of a type that is not supported is listed with the others, and is an error only when read.
// Every length in a file is checked against the bytes that back it before anything is allocated.
package root
