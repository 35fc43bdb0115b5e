package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Count returns n with commas between its thousands.
func Count[N ~int | ~int64 | ~uint32 | ~uint64](n N) string { return humanize.Comma(int64(n)) }

// Plural returns a count and its noun, as in "1 node" and "2,000 addresses".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "ss") {
		noun += "e"
	}
	return Count(n) + " " + noun + "s"
}

// Number returns x, which is not negative, with the decimals that matter at its size.
func Number(x float64) string {
	switch {
	case x == 0 || x >= 100:
		return Count(int64(math.Round(x)))
	case x >= 1:
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'f', 1-int(math.Floor(math.Log10(x))), 64)
}

// Percent returns a share between 0 and 1 as a percentage.
func Percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// Bytes returns a size in decimal units, as in "4.2 MB".
func Bytes(n uint64) string { return humanize.Bytes(n) }

// Ratio returns a/b, or 0 if b is 0, which JSON can hold.
func Ratio[A, B ~int | ~int64 | ~uint64 | ~float64](a A, b B) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}
