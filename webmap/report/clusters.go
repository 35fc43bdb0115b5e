package report

// clusters numbers the nodes of a graph so that those with one number link
// mostly to each other. It is the Louvain method: nodes move while modularity
// rises, then each cluster becomes one node, until none moves.
func clusters(nodes int, edges [][2]uint32) []uint32 {
	cluster := identity(nodes)
	for {
		// Repeats stand for weights, and loops for links inside a cluster.
		neighbours := make([][]uint32, nodes)
		for _, e := range edges {
			a, b := cluster[e[0]], cluster[e[1]]
			neighbours[a] = append(neighbours[a], b)
			neighbours[b] = append(neighbours[b], a)
		}
		home, moved := settle(neighbours, 2*len(edges))
		if !moved {
			return cluster
		}
		for v, c := range cluster {
			cluster[v] = home[c]
		}
	}
}

// settle moves nodes to their best neighbouring cluster until none gains. The
// gains are whole numbers, so it ends.
func settle(neighbours [][]uint32, ends int) (home []uint32, moved bool) {
	home = identity(len(neighbours))
	degree, shared := make([]int, len(home)), make([]int, len(home)) // by cluster
	for v := range home {
		degree[v] = len(neighbours[v])
	}
	for again := true; again; moved = moved || again {
		again = false
		for v, near := range neighbours {
			degree[home[v]] -= len(near)
			for _, u := range near {
				if int(u) != v {
					shared[home[u]]++
				}
			}
			gain := func(c uint32) int { return shared[c]*ends - degree[c]*len(near) }
			best := home[v]
			for _, u := range near {
				if gain(home[u]) > gain(best) {
					best = home[u]
					again = true
				}
			}
			for _, u := range near {
				shared[home[u]] = 0
			}
			home[v] = best
			degree[best] += len(near)
		}
	}
	return home, moved
}

func identity(n int) []uint32 {
	places := make([]uint32, n)
	for v := range places {
		places[v] = uint32(v)
	}
	return places
}
