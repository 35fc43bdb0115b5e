package anonymize

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/netcrawl/netcrawl/frontier"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/monitor/overlay"
	"github.com/netcrawl/netcrawl/report/stats"
)

// fewestHolders is how many parties must have a value at one time, or it is rare. Counting
// at one time keeps a person whose IP changes from passing for many.
const fewestHolders = 5

// everydayExtensions single nobody out, even in a crawl so small that few have them.
const everydayExtensions = `aac aif aiff ape flac m3u m4a mid mp3 ogg opus ra wav wma
	3gp asf avi divx flv m4v mkv mov mp4 mpeg mpg rm rmvb srt swf vob webm wmv
	bmp gif jpeg jpg png tif tiff webp
	doc docx epub htm html mobi nfo pdf ppt rtf txt xls xml
	7z apk bin bz2 dll dmg exe gz ini iso jar rar tar torrent xz zip`

// otherNetwork is the number of the merged networks. It is reserved (RFC 7300).
const otherNetwork = 65535

// holders counts the parties that have each value, until they are enough.
type holders[V comparable] map[V][]netip.Addr

// add reports whether the value is now common.
func (h holders[V]) add(value V, ip netip.Addr) bool {
	if party := frontier.Voice(ip); len(h[value]) < fewestHolders && !slices.Contains(h[value], party) {
		h[value] = append(h[value], party)
	}
	return len(h[value]) == fewestHolders
}

// commonValues are those that a copy may show.
type commonValues struct {
	agents     map[string]string // to the same, without any address in it
	extensions map[string]bool
	countries  map[string]bool
	networks   map[uint32]bool
}

func newCommonValues() commonValues {
	v := commonValues{map[string]string{"": ""}, map[string]bool{"": true}, map[string]bool{"": true}, map[uint32]bool{0: true}}
	for extension := range strings.FieldsSeq(everydayExtensions) {
		v.extensions[extension] = true
	}
	return v
}

func (v commonValues) addAgent(name string) {
	if _, known := v.agents[name]; !known {
		v.agents[name] = text.MaskAddresses(name)
	}
}

func (v commonValues) agent(name string) string {
	if masked, common := v.agents[name]; common {
		return masked
	}
	return stats.Other
}

func (v commonValues) extension(name string) string {
	if v.extensions[name] {
		return name
	}
	return stats.Other
}

func (v commonValues) place(found stats.Place) stats.Place {
	place := stats.Place{Country: stats.Other, ASN: otherNetwork, ASName: stats.Other}
	if v.countries[found.Country] {
		place.Country = found.Country
	}
	if v.networks[found.ASN] {
		place.ASN, place.ASName = found.ASN, found.ASName
	}
	return place
}

// merge replaces the rare items of a list by their sum, at its end.
func merge[T any](items []T, isRare func(T) bool, add func(sum, item T) T) []T {
	if !slices.ContainsFunc(items, isRare) {
		return items
	}
	var sum T
	for _, item := range items {
		if isRare(item) {
			sum = add(sum, item)
		}
	}
	return append(slices.DeleteFunc(items, isRare), sum)
}

// mergePlaces is for the counts that a monitor stored. They tell of no IPs, so nodes stand for parties.
func mergePlaces(stored overlay.Places) overlay.Places {
	return overlay.Places{
		Countries: merge(stored.Countries,
			func(c stats.CountryCount) bool { return c.Count < fewestHolders },
			func(sum, c stats.CountryCount) stats.CountryCount {
				return stats.CountryCount{Country: stats.Other, Count: sum.Count + c.Count}
			}),
		Networks: merge(stored.Networks,
			func(n stats.NetworkCount) bool { return n.Count < fewestHolders },
			func(sum, n stats.NetworkCount) stats.NetworkCount {
				return stats.NetworkCount{ASN: otherNetwork, Name: stats.Other, Count: sum.Count + n.Count}
			}),
	}
}
