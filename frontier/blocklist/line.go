package blocklist

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/netcrawl/netcrawl/internal/listfile"
)

const (
	anIPv4Range = `[\d.]+` + aGap + aDash + aGap + `[\d.]+`
	// An address, even a mistyped or partial one. Dates, times and versions such as 1.2 are none.
	likeAnAddress = `(?i:\b\d{1,3}\.\d{1,3}\.\d{1,3}\b|\d+(\.\d+){3}|\d+\.\d+/\d|[\d.]+\.\*|\B/\d|\w*::|\w*(:[\da-f]{1,4}){3})`
)

var (
	peerGuardian = regexp.MustCompile(`^(.*?):\s*(` + anIPv4Range + `)([\s",;#].*|$)`)          // name:first-last
	eMule        = regexp.MustCompile(`^(` + anIPv4Range + `)"?\s*,[\s"]*(\d{1,3})[\s"]*(,|$)`) // first - last , level , name
	padded       = regexp.MustCompile(`^(\d{3}\.){3}\d{3}\D+(\d{3}\.){3}\d{3}$`)

	addressLike = regexp.MustCompile(likeAnAddress)
	entryLike   = regexp.MustCompile(`\w\.\w|` + likeAnAddress)
	addressCell = regexp.MustCompile(`;"?` + likeAnAddress)
	spacedCell  = regexp.MustCompile(`;[\s"]*` + likeAnAddress)
	comment     = regexp.MustCompile(`\s;.*|; .*`)
	// What follows the address in "10.0.0.0 8", "10.0.0.1 to 9" or "10.0.0.1 -".
	continuation = regexp.MustCompile(`(?i)^([^\pL\d]|to|through|netmask|mask)*(\d+|0x\w+)[^\pL\d ]*( |$)|^(` + aDash + `|/)$`)
)

// blockList has no title: a mistyped line that was passed over would be a range that is dialled.
func blockList() listfile.Table {
	return listfile.Table{
		Columns: []string{
			"cidr range network subnet prefix ip ipaddress address start first from " +
				"start* first* from* begin* *start *from cidr* *cidr *range network* subnet* prefix* ip* address*",
			"end last to endip lastip toip ipend ipto endaddress lastaddress rangeend",
			"prefixlen* masklen* *bits netmask mask subnetmask length len prefix",
		},
		HasEntry: func(line listfile.Line) bool {
			return strings.Count(line.Text, ".") > 2 || entryLike.MatchString(line.Text)
		},
		IsComment: func(text string) bool {
			return strings.HasPrefix(strings.TrimSpace(text), ";") && !addressCell.MatchString(text)
		},
	}
}

type parser struct {
	purpose Purpose
	line    int
	doubts  map[string][]int // the lines that each warning is about
}

func (p *parser) doubt(warning string) { p.doubts[warning] = append(p.doubts[warning], p.line) }

// parseRow reads the columns that a heading names. Any other row is read as a
// line, since people join lists with cat.
func (p *parser) parseRow(row listfile.Row) ([]item, error) {
	p.line = row.Number
	if row.Named == nil {
		return p.parseLine(row.Text)
	}
	first, last, length := row.Named[0], row.Named[1], row.Named[2]
	it, err := parseItem(first)
	others := strings.Replace(row.Text, first, "", 1)
	switch {
	case err == nil && it.single && last != "":
		it, err = parseItem(first + "-" + last)
		others = strings.Replace(others, last, "", 1)
	case err == nil && it.single && length != "" && length != first:
		it, err = parseItem(first + "/" + strings.TrimPrefix(length, "/"))
		others = strings.Replace(others, length, "", 1)
	case err != nil || checkRemark(it, others) != nil:
		return p.parseLine(row.Text)
	}
	return []item{it}, cmp.Or(err, checkRemark(it, others))
}

// parseLine reads one line of any format.
func (p *parser) parseLine(line string) ([]item, error) {
	if strings.HasPrefix(strings.TrimSpace(line), ";") {
		return nil, errors.New("the semicolon may begin a comment, or end an empty cell; write # instead, or delete it")
	}
	line = trimSeparators(line)
	var spamhaus struct{ CIDR, Type string }
	if strings.HasPrefix(line, "{") && json.Unmarshal([]byte(line), &spamhaus) == nil {
		if spamhaus.CIDR == "" && spamhaus.Type == "metadata" {
			return nil, nil
		}
		line = cmp.Or(spamhaus.CIDR, line)
	}
	if match := eMule.FindStringSubmatch(line); match != nil {
		return p.parseEMule(match[1], match[2])
	}
	items, remark, err := cutItems(line)
	if match := peerGuardian.FindStringSubmatch(line); match != nil {
		it, err := parseItem(match[2])
		for _, name := range items { // as in "10.0.0.7 and kin:10.0.0.0-10.0.0.255"
			if inside := it.addresses.Contains(name.addresses.From()) && it.addresses.Contains(name.addresses.To()); !inside && !name.isKind() {
				return nil, fmt.Errorf("%.60q may be a range, or the name of the range %s; write one range a line", match[1], match[2])
			}
		}
		return []item{it}, cmp.Or(err, checkRemark(it, match[3]))
	}
	if err != nil {
		return nil, fmt.Errorf("%w (a line begins with its range, unless a heading names a cidr, range or ip column; a comment begins with #)", err)
	}
	if items, err = p.joinSingles(items); err != nil {
		return nil, fmt.Errorf("%.60q %w", strings.TrimSuffix(line, remark), err)
	}
	return items, checkRemark(items[len(items)-1], remark)
}

// parseEMule passes over a range that ipfilter.dat says is not blocked, but only
// if it is written as nothing else writes one.
func (p *parser) parseEMule(addresses, levelText string) ([]item, error) {
	const highestBlocked = 127
	it, err := parseItem(addresses)
	switch level, _ := strconv.Atoi(levelText); {
	case err != nil || level <= highestBlocked:
		return []item{it}, err
	case !padded.MatchString(addresses):
		return nil, fmt.Errorf(`%s may be an access level that means "not blocked", or just a number; delete it, or the line`, levelText)
	}
	p.doubt("a range was passed over, since an access level above 127 means that it is not blocked")
	return nil, nil
}

// cutItems reads the one or more ranges that text begins with.
func cutItems(text string) (items []item, remark string, err error) {
	for remark = text; ; {
		next, rest, err := cutItem(trimSeparators(remark))
		if items == nil && err != nil {
			return nil, "", err
		}
		if err != nil || next.isKind() && items != nil && !items[0].isKind() { // a label, as in "10.0.0.0/8 private lab"
			return items, remark, nil
		}
		items, remark = append(items, next), rest
	}
}

// joinSingles gives meaning to single addresses that stand side by side. Two
// alone are the ends of a range, or an address and its netmask.
func (p *parser) joinSingles(items []item) ([]item, error) {
	isPair := len(slices.DeleteFunc(slices.Clone(items), func(it item) bool { return !it.single })) == 2
	for i := range len(items) - 1 {
		a, b := items[i].addresses.From(), items[i+1].addresses.From()
		if !items[i].single || !items[i+1].single || a.Is4() != b.Is4() {
			continue
		}
		whole, err := between(a, b)
		_, isNetwork := whole.addresses.Prefix() // which two unrelated addresses would hardly be
		switch isMask := b.Is4() && b.As4()[0] == 255; {
		case isNetwork && (isPair || p.purpose == Deny):
		case isMask && len(items) == 2:
			whole, err = networkOf(a, b.String())
			return []item{whole}, err
		case isMask:
			err = errors.New("has a netmask among other addresses; write one range a line")
		case isPair && p.purpose == Deny:
			p.doubt("two addresses were taken for the first and last of a range; if they are not, write one a line")
		default:
			p.doubt("addresses side by side were taken one by one; if they are the ends of a range, join them with a dash")
			continue
		}
		if err != nil {
			return nil, err
		}
		items = append(items, whole)
	}
	return items, nil
}

// checkRemark refuses the text after a line's last range, if any of it may
// have been meant as a range or as a part of one.
func checkRemark(last item, remark string) error {
	words := func(text string) string { return strings.Join(listfile.Line{Text: text}.Fields(), " ") }
	if last.single && continuation.MatchString(words(remark)) {
		return fmt.Errorf("%.60q after an address may be its length or its end; write 10.0.0.0/8 or 10.0.0.1-10.0.0.9", words(remark))
	}
	if !spacedCell.MatchString(remark) {
		remark = comment.ReplaceAllString(remark, "")
	}
	if strings.ContainsAny(remark, ".:/") && addressLike.MatchString(words(remark)) {
		return fmt.Errorf("%.60q may hold a range that is mistyped or follows other text; write one range a line, and # before a comment", words(remark))
	}
	return nil
}
