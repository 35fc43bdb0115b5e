package tally

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/netcrawl/netcrawl/icmptrain"
	"github.com/netcrawl/netcrawl/internal/render/text"
)

const writeBuffer = 256 << 10

// blockLayout is the text before each of a block's eight figures, and after the last.
type blockLayout [9]string

func (l *blockLayout) append(dst []byte, b block) []byte {
	dst = b.prefix().AppendTo(append(dst, l[0]...))
	for i, n := range [...]uint64{
		b.total(), b.counts[icmptrain.Positive], b.counts[icmptrain.Negative],
		b.counts[icmptrain.NoReply], b.counts[icmptrain.Other], b.responders,
	} {
		dst = strconv.AppendUint(append(dst, l[i+1]...), n, 10)
	}
	dst = strconv.AppendFloat(append(dst, l[7]...), b.availability(), 'f', -1, 64)
	return append(dst, l[8]...)
}

// WriteCSV writes a row for each /24 that was probed.
func (t *Tally) WriteCSV(w io.Writer) error {
	const heading = "prefix,probes,positive,negative,none,other,responsive_addresses,availability\n"
	return t.writeBlocks(w, heading, &blockLayout{"", ",", ",", ",", ",", ",", ",", ",", "\n"}, "", "")
}

// WriteJSON writes the figures and the notes, and with blocks every /24 that was probed.
func (t *Tally) WriteJSON(w io.Writer, notes []string, blocks bool) error {
	figures := struct {
		*summary
		Notes []text.JSON `json:"notes,omitempty"`
	}{summary: t.summarize(0)}
	for _, note := range slices.Concat(figures.caveats, notes) {
		figures.Notes = append(figures.Notes, text.JSON(note))
	}
	encoded, err := json.MarshalIndent(figures, "", "  ")
	if err != nil {
		return err
	}
	if !blocks {
		_, err := fmt.Fprintf(w, "{\"summary\": %s}\n", encoded)
		return err
	}
	return t.writeBlocks(w, fmt.Sprintf("{\"summary\": %s,\n\"blocks\": [", encoded), &blockLayout{
		"\n" + `{"prefix":"`, `","probes":`, `,"positive":`, `,"negative":`, `,"none":`, `,"other":`,
		`,"responsive_addresses":`, `,"availability":`, "}",
	}, ",", "\n]}\n")
}

func (t *Tally) writeBlocks(w io.Writer, start string, layout *blockLayout, between, end string) error {
	out := bufio.NewWriterSize(w, writeBuffer)
	fmt.Fprint(out, start)
	var row []byte
	for b := range t.probed() {
		row = layout.append(row, b)
		if _, err := out.Write(row); err != nil {
			return err
		}
		row = append(row[:0], between...)
	}
	fmt.Fprint(out, end)
	return out.Flush()
}
