package bench_test

import (
	"fmt"
	"log"

	"github.com/netcrawl/netcrawl/bench"
)

// A plan is measured by its Run method, which needs the netcrawl program.
func ExampleNewPlan() {
	plan, err := bench.NewPlan(bench.Options{Sockets: []int{10, 20}, Repeats: 3})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan)
	// Output: the sweep preset: 18 runs in 2 scenarios
}
