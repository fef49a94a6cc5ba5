// Package rendezvous gives each alias an owner among some nodes: the one that scores highest with it. So a new node takes
// an even share from the others, and nothing else moves.
package rendezvous

import "github.com/cespare/xxhash/v2"

// Hash stands for an alias, or for a node's name, in Score.
func Hash(text string) uint64 {
	return xxhash.Sum64String(text)
}

// Score mixes two hashes with the steps and constants of SplitMix64.
func Score(alias, node uint64) uint64 {
	x := alias ^ node
	x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9
	x = (x ^ (x >> 27)) * 0x94d049bb133111eb
	return x ^ (x >> 31)
}
