// Holds 64 MiB that loadTable made, and 32 MiB that buildIndex copied there, and exits at that peak.
// The runtime copies in a function that has no frame, so frame pointers alone would skip buildIndex.
package main

import "runtime"

//go:noinline
func fill(size int) []byte {
	bytes := make([]byte, size)
	for at := 0; at < size; at += 1024 {
		bytes[at] = 1
	}
	return bytes
}

//go:noinline
func loadTable() []byte { return fill(64 << 20) }

//go:noinline
func buildIndex(table []byte) []byte {
	index := make([]byte, 32<<20)
	copy(index, table)
	return index
}

func main() {
	table := loadTable()
	index := buildIndex(table)
	runtime.KeepAlive(table)
	runtime.KeepAlive(index)
}
