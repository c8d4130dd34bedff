package testkit

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"testing"
)

// Row is a line of a reference table, by column name.
type Row map[string]string

// Number is the value in a column, or NaN if that is not a number.
func (r Row) Number(column string) float64 {
	value, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

// Reference reads a CSV table of the data folder; see Data.
func Reference(t testing.TB, name string) []Row {
	t.Helper()
	content, err := os.ReadFile(Data(t, name))
	if err != nil {
		t.Fatal(err)
	}
	lines, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	if err != nil || len(lines) < 2 {
		t.Fatalf("%s: %d lines, %v", name, len(lines), err)
	}
	rows := make([]Row, len(lines)-1)
	for i, line := range lines[1:] {
		rows[i] = Row{}
		for j, column := range lines[0] {
			rows[i][column] = line[j]
		}
	}
	return rows
}
