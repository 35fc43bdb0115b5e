// Package census holds the commands for the Internet census files of USC/ISI,
// one to a file. The machinery is in the packages below it, and in icmptrain.
package census

// Command is "netcrawl census".
type Command struct {
	Read    readCommand    `cmd:"" help:"Print the records of ISI census files, as text or Parquet."`
	Splits  splitsCommand  `cmd:"" help:"Cut census files into splits, to be read in parallel."`
	Summary summaryCommand `cmd:"" help:"Sum up a census or survey: replies, round trips, availability and outages."`
	Map     mapCommand     `cmd:"" help:"Draw a census as a Hilbert-curve PNG."`
}
