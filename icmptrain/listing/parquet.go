package listing

import (
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/netcrawl/netcrawl/icmptrain"
)

// rowGroup is how many rows are held in memory, compressed, before they are written.
const rowGroup = 4 << 20

// parquetRow has the columns of [NewCSV], with addresses as numbers.
type parquetRow struct {
	Time    int64  `parquet:"time,timestamp(millisecond)"`
	Probe   uint32 `parquet:"probe_addr"`
	Reply   uint32 `parquet:"reply_addr"`
	Class   string `parquet:"class,dict"`
	Type    int32  `parquet:"type,dict"`
	Code    int32  `parquet:"code,dict"`
	TTL     int32  `parquet:"ttl,dict"`
	RTT     uint32 `parquet:"rtt_us"`
	Flags   int32  `parquet:"flags,dict"`
	Version int32  `parquet:"version,dict"`
}

// Parquet writes one Parquet file, compressed with Zstandard.
type Parquet struct {
	out  *parquet.GenericWriter[parquetRow]
	rows []parquetRow
}

// NewParquet returns a Parquet that writes to w.
func NewParquet(w io.Writer) *Parquet {
	return &Parquet{out: parquet.NewGenericWriter[parquetRow](w, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(rowGroup))}
}

// Add writes records.
func (p *Parquet) Add(records []icmptrain.Record) error {
	p.rows = p.rows[:0]
	for i := range records {
		r := &records[i]
		p.rows = append(p.rows, parquetRow{
			int64(r.Time) * 1000, r.Probe, r.Reply, r.Class().String(),
			int32(r.Type), int32(r.Code), int32(r.TTL), r.RTT, int32(r.Flags), int32(r.Version),
		})
	}
	_, err := p.out.Write(p.rows)
	return err
}

// Close writes the last rows and the footer.
func (p *Parquet) Close() error { return p.out.Close() }
