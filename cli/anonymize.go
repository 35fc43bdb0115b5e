package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/netcrawl/netcrawl/anonymize"
	"github.com/netcrawl/netcrawl/cli/internal/command"
	"github.com/netcrawl/netcrawl/internal/misuse"
	"github.com/netcrawl/netcrawl/internal/render/text"
	"github.com/netcrawl/netcrawl/report/geo"
)

type anonymizeCommand struct {
	In  string `arg:"" help:"A file that crawl --db or monitor wrote, or is writing. It is not changed."`
	Out string `arg:"" help:"The copy, which must be a new file."`

	Key string   `placeholder:"FILE" help:"Make the pseudonyms with the secret in this file, which is made if it is missing. Copies with one key can be compared (default: a key that is thrown away)."`
	Geo []string `placeholder:"FILE" sep:"none" help:"Keep countries or autonomous systems, from a MaxMind-format .mmdb file. Repeatable."`
}

func (*anonymizeCommand) Help() string {
	return `Addresses, file names and hashes become pseudonyms, and rare agents and extensions become "other". Links, sizes and times stay, so report and diff work on the copy.

Examples:

    netcrawl anonymize --key study.key monday.db monday-public.db
    netcrawl anonymize --key study.key --geo country.mmdb week.db week-public.db`
}

func (c *anonymizeCommand) Run(ctx context.Context, e *command.Env) error {
	if c.Key != "" && filepath.Clean(c.Key) == filepath.Clean(c.Out) {
		return misuse.Errorf("--key %s is also the copy; give the key a file of its own", c.Key)
	}
	databases, err := geo.Open(c.Geo)
	if err != nil {
		return misuse.Errorf("--geo: %w", err)
	}
	defer databases.Close()
	key, isNew, err := c.key()
	if err != nil {
		return misuse.Errorf("--key: %w", err)
	}
	options := anonymize.Options{Key: key, Ready: func() error {
		if err := checkGeo(e, databases); err != nil || !isNew {
			return err
		}
		return c.keepKey(e, key) // only now, so that a mistake leaves no file
	}}
	if len(c.Geo) > 0 {
		options.Locate = databases.Find
	}
	collectGarbageAt(reportGarbage)
	stop := e.Watch(func() string { return "copying " + text.Terminal(c.In) })
	err = anonymize.Copy(ctx, c.In, c.Out, options)
	stop()
	if err == nil {
		e.Log.Info().Msgf("wrote %s. It keeps links, sizes and times, by which someone who watched the network may know a node.", text.Terminal(c.Out))
	}
	return err
}

func (c *anonymizeCommand) key() (key anonymize.Key, isNew bool, err error) {
	if c.Key != "" {
		if key, err = anonymize.ReadKey(c.Key); !errors.Is(err, fs.ErrNotExist) {
			return key, false, err
		}
	}
	return anonymize.NewKey(), true, nil
}

func (c *anonymizeCommand) keepKey(e *command.Env, key anonymize.Key) error {
	if c.Key == "" {
		e.Log.Warn().Msg("the key is thrown away, so this copy can be compared with no other; to keep one, give --key FILE")
		return nil
	}
	if err := key.Save(c.Key); err != nil {
		return fmt.Errorf("--key: %w", err)
	}
	e.Log.Warn().Msgf("made the key %s. Keep it secret: whoever has it can find the addresses behind the pseudonyms.", text.Terminal(c.Key))
	return nil
}
