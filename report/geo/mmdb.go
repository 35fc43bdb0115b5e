// Package geo looks up an IP's country and autonomous system in .mmdb files, and
// its name in reverse DNS.
package geo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"strings"

	"github.com/oschwald/maxminddb-golang/v2"

	"github.com/netcrawl/netcrawl/report/stats"
)

// Databases is a set of MaxMind-format files. Where two know the same thing, the first wins.
type Databases struct {
	files []*database
	err   error
}

type database struct {
	*maxminddb.Reader
	path   string
	places map[uintptr]stats.Place // by record, since many networks share one
}

// record has the fields of GeoLite2 and DB-IP's country, city and ASN files, and
// the flat country of ip-location-db and IPinfo Lite. The nested country is read
// apart, since a flat file may use that key for a name.
type record struct {
	CountryCode string `maxminddb:"country_code"`
	ASN         uint32 `maxminddb:"autonomous_system_number"`
	ASName      string `maxminddb:"autonomous_system_organization"`
}

const knownFields = "country.iso_code, country_code or autonomous_system_number"

// Open opens the files at paths.
func Open(paths []string) (*Databases, error) {
	d := new(Databases)
	for _, path := range paths {
		reader, err := maxminddb.Open(path)
		if err != nil {
			d.Close()
			if errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			return nil, fmt.Errorf("%s is no readable .mmdb file (unpack it if it is compressed): %w", path, err)
		}
		d.files = append(d.files, &database{Reader: reader, path: path, places: map[uintptr]stats.Place{}})
	}
	return d, nil
}

// Find returns what the files know of ip.
func (d *Databases) Find(ip netip.Addr) (place stats.Place) {
	for _, file := range d.files {
		found, err := file.find(ip)
		if err != nil && d.err == nil {
			d.err = fmt.Errorf("%s has no readable %s: %w", file.path, knownFields, err)
		}
		place.Country = cmp.Or(place.Country, found.Country)
		if place.ASN == 0 {
			place.ASN, place.ASName = found.ASN, found.ASName
		}
	}
	return place
}

func (file *database) find(ip netip.Addr) (stats.Place, error) {
	if ip.Is6() && file.Metadata.IPVersion == 4 {
		return stats.Place{}, nil
	}
	result := file.Lookup(ip)
	if !result.Found() {
		return stats.Place{}, result.Err()
	}
	place, known := file.places[result.Offset()]
	if !known {
		var r record
		if err := result.Decode(&r); err != nil {
			return stats.Place{}, err
		}
		if r.CountryCode == "" {
			if err := result.DecodePath(&r.CountryCode, "country", "iso_code"); err != nil {
				return stats.Place{}, err
			}
		}
		place = stats.Place{Country: strings.ToUpper(r.CountryCode), ASN: r.ASN, ASName: r.ASName}
		file.places[result.Offset()] = place
	}
	return place, nil
}

// Warnings returns a sentence for each file that has added nothing to any Find.
func (d *Databases) Warnings() (warnings []string) {
	for _, file := range d.files {
		switch {
		case len(file.places) == 0:
			warnings = append(warnings, file.path+" has none of the nodes' addresses, so it added nothing")
		case !file.knowsAPlace():
			warnings = append(warnings, file.path+" added nothing: its records for these nodes have no "+knownFields)
		}
	}
	return warnings
}

func (file *database) knowsAPlace() bool {
	for _, place := range file.places {
		if place.Country != "" || place.ASN != 0 {
			return true
		}
	}
	return false
}

// Err returns the first error that Find met.
func (d *Databases) Err() error { return d.err }

// Close closes the files.
func (d *Databases) Close() {
	for _, file := range d.files {
		_ = file.Close()
	}
}
