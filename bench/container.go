package bench

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// container is the tightest limits of this process's control groups. Zero is no limit.
type container struct {
	Quota  float64 `json:"core_limit,omitempty"` // in cores
	Memory int64   `json:"memory_limit_bytes,omitempty"`

	room int64 // the bytes that are left under the limits on memory
}

// Version 1 of cgroups writes "no limit" as a number above this.
const endlessMemory = 1 << 62

func inspectContainer() container {
	return readContainer(os.DirFS("/sys/fs/cgroup"), readProc("/proc/self/cgroup"))
}

// readContainer reads the groups that /proc/self/cgroup names, and those above them. A
// container may see its own group as the root, and then the rest of the path is not there.
func readContainer(cgroups fs.FS, membership string) (c container) {
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3) // a number, the controllers, the path
		if len(fields) < 3 {
			continue
		}
		for dir := path.Clean("/" + fields[2]); ; dir = path.Dir(dir) {
			c.tighten(func(file string) string {
				content, _ := fs.ReadFile(cgroups, path.Join(".", fields[1], dir, file))
				return string(content)
			})
			if dir == "/" {
				break
			}
		}
	}
	return c
}

// tighten applies one group's limits. Each has a file in version 2, and another in version 1.
func (c *container) tighten(read func(file string) string) {
	var quota, period int64
	_, _ = fmt.Sscan(cmp.Or(read("cpu.max"), read("cpu.cfs_quota_us")+read("cpu.cfs_period_us")), &quota, &period)
	if quota > 0 && period > 0 {
		c.Quota = tighter(c.Quota, float64(quota)/float64(period))
	}
	limit := leadingNumber(cmp.Or(read("memory.max"), read("memory.limit_in_bytes")))
	if limit == 0 || limit > endlessMemory {
		return
	}
	used := leadingNumber(cmp.Or(read("memory.current"), read("memory.usage_in_bytes")))
	stat := strings.Fields(read("memory.stat"))
	// The page cache counts as used, but the idle part of it gives way.
	if i := max(slices.Index(stat, "inactive_file"), slices.Index(stat, "total_inactive_file")); i >= 0 && i+1 < len(stat) {
		used -= min(used, leadingNumber(stat[i+1]))
	}
	c.Memory, c.room = tighter(c.Memory, limit), tighter(c.room, max(limit-used, 1))
}

// leadingNumber is 0 for "max", and for whatever else is not a size.
func leadingNumber(s string) (n int64) {
	_, _ = fmt.Sscan(s, &n)
	return max(n, 0)
}

// tighter returns the lower of two limits, of which 0 is none.
func tighter[N int64 | float64](a, b N) N { return min(cmp.Or(a, b), cmp.Or(b, a)) }
