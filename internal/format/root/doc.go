// Package root reads TTrees and RNTuples from ROOT files in bulk, straight from baskets and pages into columns.
//
// A ROOT file is a heap of records, each with a key in front. A tree's record lists its branches and
// where their baskets lie, and a basket holds one branch's values, big-endian, for a range of entries.
// Open and File.Tree read that list. A Reader then needs only the branches in use, which are plain
// data that can be stored or sent to another rank.
//
// An RNTuple is presented in the same terms: each field of numbers or strings is a branch, and its
// pages are baskets. So is each number or string within an object that a TTree stores whole.
//
// A branch of a type that is not supported is listed with the others, and is an error only when read.
// Every length in a file is checked against the bytes that back it before anything is allocated.
package root
