// Goroutines whose stacks grow, and so move, in the middle of calls.
package main

type node struct{ next *node }

//go:noinline
func depth(n *node) int {
	if n == nil {
		return 0
	}
	return 1 + depth(n.next)
}

//go:noinline
func measure(n *node) int { return depth(n) + 1 }

//go:noinline
func scramble(seed int, rounds int) int {
	for i := 0; i < rounds; i++ {
		seed = seed*31 + i
	}
	return seed
}

func main() {
	nodes := make([]node, 1000)
	for i := 1; i < len(nodes); i++ {
		nodes[i].next = &nodes[i-1]
	}
	results := make(chan int)
	for worker := 0; worker < 3; worker++ {
		go func(seed int) {
			sum := measure(&nodes[999])
			for i := 0; i < 50; i++ {
				seed = (seed*7919 + 13) % 1000
				sum += measure(&nodes[seed]) + scramble(i, seed)&1
			}
			results <- sum
		}(worker)
	}
	println(<-results + <-results + <-results)
}
