package cli

import (
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheLibraryNamesNoFlagAndTheCommandNoField(t *testing.T) {
	flag, field := regexp.MustCompile(`--[a-z]`), regexp.MustCompile(`\b(Config|Finder|Options|Rules|Store|report)\.[A-Z]`)
	for _, folder := range []string{"crawl/internal/advice", "report", "report/*", "report/internal/*", "store", "bootstrap", "frontier/*"} {
		paths, _ := filepath.Glob("../" + folder + "/*.go")
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var s scanner.Scanner
			s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
			for _, kind, literal := s.Scan(); kind != token.EOF && !strings.HasSuffix(path, "_test.go"); _, kind, literal = s.Scan() {
				if kind == token.STRING && (flag.MatchString(literal) || field.MatchString(nameFlags(literal))) {
					t.Errorf("%s has %s, which the command shows as %s", path, literal, nameFlags(literal))
				}
			}
		}
	}
}
