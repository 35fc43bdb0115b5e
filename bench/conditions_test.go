package bench

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestBusyMachineIsTheFirstThingSaidEverywhere(t *testing.T) {
	const warning = "The machine was busy: other programs took 50%"
	for when, busy := range map[string]func(*record){
		"before the start": func(r *record) { r.warnIfBusy(0.5, "before the start") },
		"during the runs":  func(r *record) { change(r.Groups[0].Rows[0], figures{foreignCPU: 0.5}) },
	} {
		r := madeUp(t, Options{Sockets: []int{100, 1000}})
		for name, content := range saved(t, r) {
			if strings.Contains(content, "was busy") || !strings.Contains(content, "1.2.3") {
				t.Errorf("%s of an idle machine warns, or lacks the version", name)
			}
		}
		busy(r)
		if text := brief(t, r); !strings.HasPrefix(text, warning+" of the processor "+when) {
			t.Errorf("the text begins %.80q", text)
		}
		files := saved(t, r)
		for name, content := range files {
			if before, _, found := strings.Cut(content, warning); !found || strings.Contains(before, "reactor") {
				t.Errorf("%s does not warn before its figures", name)
			}
		}
		if warnings, charts := strings.Count(files[pageFile], warning), strings.Count(files[pageFile], "Base:</b>"); warnings <= charts {
			t.Errorf("the page has %d warnings for itself and %d charts", warnings, charts)
		}
	}
}

func TestVersionIsThatOfTheProgramMeasured(t *testing.T) {
	for answer, want := range map[string]string{"echo netcrawl 1.2.3": "1.2.3", "echo usage: x": "unknown", "exit 2": "unknown"} {
		program, _ := standIn(t, "--version) "+answer+";;")
		if got := versionOf(t.Context(), program); got != want {
			t.Errorf("%s: got %s, want %s", answer, got, want)
		}
	}
}

func cgroupFiles(contents map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, content := range contents {
		files[name] = &fstest.MapFile{Data: []byte(content + "\n")}
	}
	return files
}

func TestContainerHasTheTightestLimitsOfItsGroups(t *testing.T) {
	for name, c := range map[string]struct {
		membership string
		files      map[string]string
		want       container
	}{
		"version 2, no limits": {"0::/\n", map[string]string{"cpu.max": "max 100000", "memory.max": "max"}, container{}},
		"version 2, nested": {"0::/pod/app\n", map[string]string{
			"pod/cpu.max": "50000 100000", "pod/app/cpu.max": "200000 100000",
			"pod/memory.max": "2000", "pod/memory.current": "1900", "pod/memory.stat": "anon 1\ninactive_file 300",
			"pod/app/memory.max": "1000", "pod/app/memory.current": "100",
		}, container{0.5, 1000, 400}},
		"version 2, full": {"0::/\n", map[string]string{"memory.max": "1000", "memory.current": "1200"}, container{0, 1000, 1}},
		"version 1, no limits": {"4:memory:/\n1:cpu:/\n", map[string]string{
			"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000", "memory/memory.limit_in_bytes": "9223372036854771712",
		}, container{}},
		"version 1, seen as the root": {"4:memory:/docker/a:b\n1:cpu,cpuacct:/docker/a:b\n0::/\n", map[string]string{
			"cpu,cpuacct/cpu.cfs_quota_us": "150000", "cpu,cpuacct/cpu.cfs_period_us": "100000",
			"memory/memory.limit_in_bytes": "1000", "memory/memory.usage_in_bytes": "900",
			"memory/memory.stat": "inactive_file 1\ntotal_inactive_file 200",
		}, container{1.5, 1000, 300}},
	} {
		if got := readContainer(cgroupFiles(c.files), c.membership); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
	h := hardware{Cores: 64, container: container{Quota: 1.5, Memory: 2e9}}
	wantAll(t, h.String(), "1.5 of 64 cores, at most 2.0 GB")
}

func FuzzContainer(f *testing.F) {
	f.Add("0::/../a\n", "50000 100000", "inactive_file 7")
	f.Add("4:memory:\n", "-1", "total_inactive_file")
	f.Fuzz(func(t *testing.T, membership, limit, stat string) {
		files := cgroupFiles(map[string]string{"cpu.max": limit, "memory.max": limit, "memory.current": stat, "memory.stat": stat})
		if c := readContainer(files, membership); c.Quota < 0 || c.room < 0 || c.room > c.Memory {
			t.Errorf("got %+v", c)
		}
	})
}
