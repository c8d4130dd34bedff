// Package pages tests in a browser that each kind of page shows the numbers of its run's own files.
package pages
