package cli

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// fromVariable gives a flag that was not typed the value of its variable, such as NETCRAWL_MAX_NODES.
// Unlike kong.DefaultEnvars, it serves flags that have another variable too, passes over an empty one, and counts for isGiven.
func fromVariable(line *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	name := "NETCRAWL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	value := os.Getenv(name)
	if value == "" || flag.Name == "help" || flag.Name == "version" || isOverruled(line, flag) {
		return nil, nil //nolint:nilnil // That is how kong is told that there is no value.
	}
	// A trial, so that an error names the variable.
	if err := flag.Parse(kong.Scan().PushTyped(value, kong.FlagValueToken), reflect.New(flag.Target.Type()).Elem()); err != nil {
		return nil, fmt.Errorf("the variable %s: %s", name, strings.TrimPrefix(err.Error(), flag.ShortSummary()+": "))
	}
	return value, nil
}

// keepDenials adds the variable's range to a typed --deny, which must not lift it.
func keepDenials(line *kong.Context) error {
	at := slices.IndexFunc(line.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "deny" && !p.Resolved })
	if at < 0 {
		return nil
	}
	flag := line.Path[at].Flag
	value, err := fromVariable(line, nil, flag)
	if value == nil {
		return err
	}
	return flag.Parse(kong.Scan().PushTyped(value, kong.FlagValueToken), flag.Target)
}

// isOverruled reports whether a flag was typed that cannot go with this one.
func isOverruled(line *kong.Context, flag *kong.Flag) bool {
	return slices.ContainsFunc(line.Path, func(p *kong.Path) bool {
		return p.Flag != nil && slices.ContainsFunc(p.Flag.Xor, func(group string) bool { return slices.Contains(flag.Xor, group) })
	})
}
