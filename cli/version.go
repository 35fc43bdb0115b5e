package cli

import (
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/netcrawl/netcrawl/cli/internal/command"
)

type versionCommand struct{}

// Run prints the line that --version prints.
func (versionCommand) Run(e *command.Env, line *kong.Context) error {
	_, err := fmt.Fprintln(e.Stdout, line.Model.Vars()["version"])
	return err
}
