package text

import "testing"

func TestUserinfoIsTakenOutOfEachURL(t *testing.T) {
	for given, want := range map[string]string{
		"http://TOKEN@a.test/ and ftp://me:p@ss@b.test:21": "http://a.test/ and ftp://b.test:21",
		"http://me:pa/ss@a.test/x":                         "http://a.test/x",
		"http://a.test:80/@me?to=you@b.test":               "http://a.test:80/@me?to=you@b.test",
		"http://a.test and @hosts.txt":                     "http://a.test and @hosts.txt",
	} {
		if got := WithoutUserinfo(given); got != want {
			t.Errorf("%s gave %s, want %s", given, got, want)
		}
	}
}
