// Package release holds the tests of the product as a whole: its installed forms, its notices,
// its exported API and the commands that its manual shows.
package release
