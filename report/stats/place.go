package stats

import (
	"cmp"
	"maps"
	"slices"
)

// Place is where an IP is. Any part may be unknown, and all is strangers' text.
type Place struct {
	Country  string // ISO 3166 code
	ASN      uint32
	ASName   string
	Hostname string
}

// CountryCount is the nodes in one country.
type CountryCount struct {
	Country string `json:"country"`
	Count   int    `json:"count"`
}

// NetworkCount is the nodes in one autonomous system.
type NetworkCount struct {
	ASN   uint32 `json:"asn"`
	Name  string `json:"as_name"`
	Count int    `json:"count"`
}

// CountPlaces counts the discovered nodes, most first.
func CountPlaces(places []Place) ([]CountryCount, []NetworkCount) {
	countries, networks := map[string]CountryCount{}, map[uint32]NetworkCount{}
	for _, p := range places {
		if p.Country != "" {
			countries[p.Country] = CountryCount{p.Country, countries[p.Country].Count + 1}
		}
		if p.ASN != 0 {
			networks[p.ASN] = NetworkCount{p.ASN, p.ASName, networks[p.ASN].Count + 1}
		}
	}
	byCountry := slices.SortedFunc(maps.Values(countries), func(a, b CountryCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Country, b.Country))
	})
	return byCountry, slices.SortedFunc(maps.Values(networks), func(a, b NetworkCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.ASN, b.ASN))
	})
}
