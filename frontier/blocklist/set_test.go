package blocklist

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/netcrawl/netcrawl/frontier"
)

func read(list string, purpose Purpose) (ranges []frontier.Range, warnings []string, err error) {
	var set Set
	warnings, err = set.Read(strings.NewReader(list), purpose)
	return set.Ranges(), warnings, err
}

func TestEachSampleDeniesTheWholeRangePlainOrCompressed(t *testing.T) {
	paths, _ := filepath.Glob("testdata/deny*")
	if len(paths) == 0 {
		t.Fatal("no samples")
	}
	for _, path := range paths {
		plain, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		fmt.Fprintf(w, "%s", plain)
		w.Close()
		for _, list := range []string{string(plain), packed.String()} {
			ranges, warnings, err := read(list, Deny)
			if err != nil || warnings != nil || ranges[0].String() != "127.0.1.0/24" {
				t.Errorf("%s gave %v, %q, %v", path, ranges, warnings, err)
			}
		}
	}
}

func TestSpamhausJSONIsDenied(t *testing.T) {
	list, err := os.ReadFile("testdata/spamhaus-drop-v4.json")
	if err != nil {
		t.Fatal(err)
	}
	if ranges, warnings, err := read(string(list), Deny); fmt.Sprint(ranges) != "[198.51.100.0/24 203.0.113.128/25]" || warnings != nil || err != nil {
		t.Errorf("got %v, %q, %v", ranges, warnings, err)
	}
}

func TestAHeadingHidesNoRange(t *testing.T) {
	for _, list := range []string{"name,start,until\nLab,10.0.0.1,10.0.0.9", "start,end\n10.0.0.1,n/a", "ip,size\n10.0.0.0,8", "name,cidr\n\"#ops\",10.0.0.0/8", "name,cidr\nLab,", "name,cidr\n#2 Lab,10.0.0.0/8"} {
		if ranges, _, err := read(list, Deny); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%q gave %v, %v", list, ranges, err)
		}
	}
}

func TestEverySpellingOfARangeIsReadWhole(t *testing.T) {
	for want, lists := range map[string][]string{
		"[10.0.1.0/24]": {
			"10.0.1.7/24", "10.0.1.0 / 24", "10.0.1.0/255.255.255.0", "10.0.1.0 255.255.255.0 Lab", "::ffff:10.0.1.0/120",
			"10.0.1.0 – 10.0.1.255", "10.0.1.0 TO 10.0.1.255", `"10.0.1.0","10.0.1.255","Lab, Inc."`, "10.0.1.0;10.0.1.255;Lab",
			"10.0.1.0/25\n10.0.1.128-10.0.1.255\n10.0.1.9",
			"Start\tEnd\tNetblock\n010.000.001.000\t010.000.001.255\t24\tLab",
			"sep=;\nCIDR;Owner\n10.0.1.0/24;Lab v1.2;10.05.2024;2024/05/10 10:30:00;2024-05-10T11:48:56+02:00\n;;",
			"; List of 2024/05/10\n; 10.9.0.0/16\n;; https://lab.test/\n10.0.1.0/24 ; asked by 10.9.9.9",
			"10.0.1.0/24 - the lab", "10.0.1.0/24 public demo", "10.0.1.0/24# not 10.9.9.9", "10.0.1.0/24// not 10.9.9.9",
			"010.000.001.000 - 010.000.001.255 , 127 , seen at 10.9.9.9", "10.0.1.0-10.0.1.255,000",
			"Lab #2: a;b, // http://10.9.9.9/:10.0.1.0-10.0.1.255", "Public Library: 10.0.1.0 - 10.0.1.255 # at 10:30",
			"who,network,prefix length\nLab,10.0.1.0,24", "ip;who;bits\n10.0.1.0;Lab;/24", "ip,who,netmask\n10.0.1.0,Lab,255.255.255.0",
			"Owner,IP range\nLab #2,10.0.1.0/24", "name,end,start_ip\n\"A, B\",10.0.1.255,10.0.1.0", "cidr,start,end\n10.0.1.0/24,10.0.1.0,10.0.1.255",
			"start,end\n10.0.1.0,10.0.1.6\n10.0.1.7,10.0.1.255", "name,cidr\nA,10.0.1.0/25\nB, C:10.0.1.128-10.0.1.255", "ip,mask\n10.0.1.0,255.255.255.0",
			"Network:10.0.1.0-10.0.1.255", "10.0.1.7 and kin:10.0.1.0-10.0.1.255", "Caf\xe9:10.0.1.0-10.0.1.255",
		},
		"[10.0.0.1/32]":              {"10.0.0.1 255.255.255.255", "10.0.0.1 - the lab", "10.0.0.1,2024-05-10", "10.0.0.1 // 8", "10.0.0.1 10.0.0.1"},
		"[240.0.0.0/4]":              {"240.0.0.0 255.255.255.255"},
		"[2001:db8::/112]":           {"2001:db8::-2001:db8::ffff", "[2001:db8::] [2001:db8::ffff] Lab"},
		"[10.0.0.0/8 127.0.0.1/32]":  {"10.0.0.0/8, 127.0.0.1", "10.0.0.0/8 ; 127.0.0.1"},
		"[10.0.0.1/32 fe80::1/128]":  {"10.0.0.1 fe80::1%lo"},
		"[loopback private ::1/128]": {"\ufeff# opt-outs\r\n\r\nLoopback private\r\n::1 # me\r\nprivate"},
	} {
		for _, list := range lists {
			for _, purpose := range []Purpose{Deny, Allow} {
				if ranges, warnings, err := read(list, purpose); fmt.Sprint(ranges) != want || warnings != nil || err != nil {
					t.Errorf("%q gave %v, %q, %v; want %s", list, ranges, warnings, err, want)
				}
			}
		}
	}
}

func TestALineThatMayMeanMoreIsRefusedByNumber(t *testing.T) {
	for _, line := range []string{
		"privat", "#N/A,10.0.0.9", "private-lab", "Opt-outs", "example.org", "ip-10-0-0-1.test", "network 10.0.0.0/8", "- 10.0.0.0/8", "Lab,10.0.0.0/8", "Lab:10.0.0.0/8",
		"10.0.0/8", "10.0.0.0/33", "10.0.0.0/", "10.0.0.*", "010.0.0.1", "010.000.000.256", "10.0.0.1:6346", "10.0.0.0/24-28",
		"10.0.0.0,8", "10.0.0.0 (256)", "10.0.0.0;8", "10.0.0.0 ; 8", "10.0.0.0 0xff000000", "10.0.0.0 netmask 255.0.0.0", "10.0.0.0 Lab /8",
		"10.0.0.0/255.0.255.0", "10.0.0.0 255.0.255.0", "10.0.0.0 0.0.0.255", "10.0.0.0 10.0.0.9 255.0.0.0", "::1/255.0.0.0",
		"10.0.0.1-9", "10.0.0.1 - 9", "10.0.0.1 to 9", "10.0.0.1 -", "10.0.0.1 - 10.0.0", "10.0.0.1 - 10.0.0.256", "10.0.0.1 .. 10.0.0.9",
		"10.0.0.9-10.0.0.1", "10.0.0.9 10.0.0.1 Lab", "10.0.0.1-::1", "10.0.0.1-10.0.0.5-10.0.0.9", "10.0.0.0/24 - 10.0.5.0/24",
		"10.0.0.0/8 10.1.0/16", "10.0.0.0/8 172.16/12", "10.0.0.0/8 Lab 172.16.0.0/12", "10.0.0.0; Lab; 10.0.0.255", "::1 and 2001:db8::/32",
		"10.0.0.0-10.0.0.255,200,Lab", `{"ip":"10.0.0.1"}`, `{"cidr":"10.0.0.0/8"`,
		";10.0.0.0/8", ";Lab;10.0.0.0/8", "172.16.0.0/12 Lab:10.0.0.1-10.0.0.9", "A:10.1.0.1-10.1.0.9 B:10.0.0.1-10.0.0.9", "Lab:10.0.0.9-10.0.0.1",
	} {
		if ranges, _, err := read("::1\n"+line, Deny); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%q gave %v, %v", line, ranges, err)
		}
	}
}

func TestALineWithTwoReadingsGivesTheCarefulOneAndAWarning(t *testing.T) {
	for _, c := range []struct {
		list          string
		purpose       Purpose
		want, warning string
	}{
		{"#\n10.0.0.1 10.0.0.3 Lab\n10.0.0.1,10.0.0.3", Deny, "[10.0.0.1/32 10.0.0.2/31]", "on 2 lines, from line 2, two addresses were taken for the first and last"},
		{"10.0.0.1 10.0.0.3 Lab", Allow, "[10.0.0.1/32 10.0.0.3/32]", "taken one by one"},
		{"10.0.0.0 10.0.0.255 10.9.9.9", Deny, "[10.0.0.0/24 10.9.9.9/32]", "taken one by one"},
		{"10.0.0.1 10.0.0.3 10.1.0.0/16", Deny, "[10.0.0.1/32 10.0.0.2/31 10.1.0.0/16]", "the first and last"},
		{"10.0.0.1 10.0.0.3 10.0.0.5", Deny, "[10.0.0.1/32 10.0.0.3/32 10.0.0.5/32]", "taken one by one"},
		{"::1\n010.000.000.000 - 010.000.000.255 , 128 , Lab", Deny, "[::1/128]", "on 1 line, from line 2, a range was passed over"},
		{"\ufeff# none yet", Deny, "[]", "lists no range"},
		{"CIDR\n# none yet\n", Allow, "[]", "lists no range"},
	} {
		ranges, warnings, err := read(c.list, c.purpose)
		if err != nil || fmt.Sprint(ranges) != c.want || len(warnings) != 1 || !strings.Contains(warnings[0], c.warning) {
			t.Errorf("%q gave %v, %q, %v", c.list, ranges, warnings, err)
		}
	}
}

func TestAFlagTakesRangesAndNothingElse(t *testing.T) {
	var set Set
	if err := set.Parse(" PRIVATE, 10.0.0.2-10.0.0.3,::1"); err != nil || fmt.Sprint(set.Ranges()) != "[private 10.0.0.2/31 ::1/128]" {
		t.Errorf("got %v, %v", set.Ranges(), err)
	}
	for _, value := range []string{"", "::1,", "10.0.0.1 10.0.0.9", "10.0.0.0/8;::1"} {
		if err := set.Parse(value); err == nil {
			t.Errorf("%q was taken", value)
		}
	}
}

func address(n int) netip.Addr {
	return netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)})
}

// spell writes a range in one of the published formats.
func spell(random *rand.Rand, first, last int) string {
	padded := func(n int) string {
		return fmt.Sprintf("%03d.%03d.%03d.%03d", n>>24, byte(n>>16), byte(n>>8), byte(n))
	}
	name := []string{"Some Lab", "A, B & C", "Lab: east", "No. 5 Ltd", "Zoë's"}[random.IntN(5)]
	switch random.IntN(4) {
	case 0:
		return fmt.Sprintf("%s:%v-%v\n", name, address(first), address(last))
	case 1:
		return fmt.Sprintf("%s - %s , %03d , %s\r\n", padded(first), padded(last), random.IntN(128), name)
	case 2:
		return fmt.Sprintf("%v\t%v\t%s\n", address(first), address(last), name)
	}
	return fmt.Sprintf("%v-%v ; %s\n", address(first), address(last), name)
}

func TestAPolicyDeniesExactlyTheAddressesOfAMixedList(t *testing.T) {
	const base, size = 10 << 24, 4096
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var list strings.Builder
		var listed [size]bool
		for range 30 {
			first := random.IntN(size)
			last := min(first+random.IntN(200), size-1)
			list.WriteString(spell(random, base+first, base+last))
			for i := first; i <= last; i++ {
				listed[i] = true
			}
		}
		ranges, _, err := read(list.String(), Deny)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		policy := frontier.NewPolicy()
		for _, r := range ranges {
			policy.Deny(r)
		}
		for i, want := range listed {
			if policy.Denies(address(base+i)) != want {
				t.Fatalf("seed %d: Denies(%v) is not %v, after\n%s", seed, address(base+i), want, &list)
			}
		}
	}
}

// A stored crawl is resumed from its printed ranges.
func FuzzRangesReadBackAsTheyArePrinted(f *testing.F) {
	f.Add("10.1.2.3/8, ::ffff:1.2.3.4 fe80::1%lo private lab\nLab:1.2.3.4-1.2.3.9 # x")
	f.Add("001.002.003.004 - 001.002.003.009 , 000 , Lab\n; c\n1.2.3.0 255.255.255.0\n::-1::")
	f.Fuzz(func(t *testing.T, list string) {
		ranges, warnings, err := read(list, Deny)
		if err == nil && len(ranges) == 0 && len(warnings) == 0 {
			t.Error("an empty list was taken in silence")
		}
		var again Set
		for _, r := range ranges {
			if err := again.Parse(r.String()); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(again.Ranges(), ranges) {
			t.Errorf("%v read back as %v", ranges, again.Ranges())
		}
	})
}

func BenchmarkReadABlockList(b *testing.B) {
	for _, lines := range []int{30_000, 300_000} {
		random := rand.New(rand.NewPCG(1, 2))
		var list strings.Builder
		for range lines {
			first := random.IntN(223 << 24)
			list.WriteString(spell(random, first, first+random.IntN(16)))
		}
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			for b.Loop() {
				if _, _, err := read(list.String(), Deny); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestWhatAFailedDownloadLeavesIsNoBlockList(t *testing.T) {
	for _, list := range []string{"", "\ufeff", "\r\n", "CIDR\n", "; Spamhaus DROP List\n", `{"type":"metadata"}`} {
		if _, _, err := read(list, Deny); err == nil || !strings.Contains(err.Error(), "lists no range") {
			t.Errorf("%q gave %v", list, err)
		}
	}
}
