package cli

import (
	"io"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/netcrawl/netcrawl/cli/internal/command"
)

// At each Tab, a script gives "completion --suggest" the line up to the cursor.
// Where that suggests nothing, the shell completes file names in its own way.
const (
	bashCompletion = `_netcrawl() {
	mapfile -t COMPREPLY < <(COMP_LINE=${COMP_LINE:0:COMP_POINT} "${1/#\~/$HOME}" completion bash --suggest 2>/dev/null)
}
complete -o default -F _netcrawl netcrawl
`
	zshCompletion = `#compdef netcrawl
_netcrawl() {
	local line="${words[1,CURRENT-1]} $PREFIX"
	local -a suggestions=(${(f)"$(COMP_LINE=$line ${(Q)words[1]/#\~/$HOME} completion zsh --suggest 2>/dev/null)"})
	compset -P '--*='
	compadd -a suggestions || _files
}
if [[ $funcstack[1] == _netcrawl ]]; then
	_netcrawl # loaded from $fpath, at the first Tab
else
	(( $+functions[compdef] )) || { autoload -U compinit && compinit }
	compdef _netcrawl netcrawl
fi
`
	fishCompletion = `function __netcrawl_suggest
	set -l program (string replace -r '^~' ~ -- (commandline -opc)[1])
	set -l flag (string match -r -- '^--.*=' (commandline -ct))
	set -lx COMP_LINE (commandline -cp | string join ' ')
	set -g __netcrawl_suggestions "$flag"($program completion fish --suggest 2>/dev/null)
	set -q __netcrawl_suggestions[1]
end
complete -c netcrawl -n __netcrawl_suggest -f -a '$__netcrawl_suggestions'
`
)

type completionCommand struct {
	Shell   string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
	Suggest bool   `hidden:"" help:"List the words that can end the line in COMP_LINE."`
}

func (*completionCommand) Help() string {
	return `To complete commands, flags, their values and file names with Tab, add one line to the shell's start-up file:

    source <(netcrawl completion bash)    ~/.bashrc
    source <(netcrawl completion zsh)     ~/.zshrc
    netcrawl completion fish | source     ~/.config/fish/config.fish`
}

func (c *completionCommand) Run(e *command.Env, line *kong.Context) error {
	if c.Suggest {
		addImpliedFlags(line.Model.Node)
		kongplete.Complete(line.Kong)
		return nil
	}
	scripts := map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}
	_, err := io.WriteString(e.Stdout, scripts[c.Shell])
	return err
}

// addImpliedFlags lists the flags that kongplete does not know: a default subcommand's, and forms such as --no-topology.
func addImpliedFlags(node *kong.Node) {
	if node.DefaultCmd != nil {
		node.Flags = append(node.Flags, node.DefaultCmd.Flags...)
	}
	for _, flag := range node.Flags {
		if flag.Tag.Negatable != "" {
			negated := *flag.Value
			negated.Name = "no-" + flag.Name
			node.Flags = append(node.Flags, &kong.Flag{Value: &negated})
		}
	}
	for _, child := range node.Children {
		addImpliedFlags(child)
	}
}
