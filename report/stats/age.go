package stats

// Ages is how long the servents that give a start time had been running when
// they were visited, in seconds.
type Ages struct {
	Distribution
	Future int `json:"future"` // left out, since their clocks are ahead of ours
}

func ageSteps() []uint64 {
	return []uint64{
		1, 10, minute, 2 * minute, 5 * minute, 10 * minute, 30 * minute, hour, 2 * hour, 4 * hour, 8 * hour, 12 * hour,
		day, 2 * day, 4 * day, 7 * day, 14 * day, 30 * day, 60 * day, 90 * day, 180 * day, year, 2 * year, 5 * year, 10 * year,
	}
}

// In seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	year   = 365 * day
)

// NewAges sorts the ages. It returns nil if no servent gave a start time.
func NewAges(ages []uint64, future int) *Ages {
	if len(ages)+future == 0 {
		return nil
	}
	return &Ages{newDistribution(ages, ageSteps()), future}
}
