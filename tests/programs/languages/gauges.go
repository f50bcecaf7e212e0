// Two goroutines, each with its own field.
package main

import "sync/atomic"

type Meter struct {
	input, output atomic.Uint32
}

var meter Meter

func measureInput(done chan<- bool) {
	for range make([]struct{}, 20_000_000) {
		meter.input.Add(1)
	}
	done <- true
}

func main() {
	done := make(chan bool)
	go measureInput(done)
	for range make([]struct{}, 20_000_000) {
		meter.output.Add(2)
	}
	<-done
}
