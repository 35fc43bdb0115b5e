package hilbert

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// Lengths are in pixels at baseWidth, and grow with the picture.
const (
	baseWidth = 1024
	margin    = 28
	header    = 88
	footer    = 96

	titleSize = 24 // less if the title would not fit
	bodySize  = 13
	labelSize = 10
)

// Picture is a titled map with a legend below it.
type Picture struct {
	Title, Subtitle string
	Width           int      // of the map alone: 1024 times a power of two
	Cells           []uint8  // indexes into Legend; a power of two, and at most Width²
	Labels          []string // of equal runs of Cells, each a power of four long
	Legend          []Key
}

// Key is one colour of the legend.
type Key struct {
	Label   string
	Colour  color.RGBA
	Heading string // begins a group of keys
}

type canvas struct {
	*image.RGBA
	scale              int
	large, body, small font.Face
}

// WritePNG draws the picture.
func (p *Picture) WritePNG(w io.Writer) error {
	c := canvas{scale: p.Width / baseWidth}
	typeface, err := opentype.Parse(gomedium.TTF)
	if err != nil {
		return err
	}
	setSize := func(face *font.Face, size int) (err error) {
		*face, err = opentype.NewFace(typeface, &opentype.FaceOptions{Size: float64(size * c.scale), DPI: 72, Hinting: font.HintingFull})
		return err
	}
	err = errors.Join(setSize(&c.large, titleSize), setSize(&c.body, bodySize), setSize(&c.small, labelSize))
	for size := titleSize - 1; err == nil && size >= labelSize && font.MeasureString(c.large, p.Title).Ceil() > p.Width; size-- {
		err = setSize(&c.large, size)
	}
	if err != nil {
		return err
	}

	cells := newLayout(len(p.Cells))
	area := image.Rect(0, 0, p.Width, p.Width)
	if cells.half {
		area.Max.Y /= 2
	}
	area = area.Add(c.point(margin, header))
	c.RGBA = image.NewRGBA(image.Rectangle{Max: area.Max.Add(c.point(margin, footer))})
	c.fill(c.Rect, color.RGBA{0x16, 0x18, 0x1d, 0xff})
	c.write(c.large, c.point(margin, 44), color.White, p.Title)
	c.write(c.body, c.point(margin, 70), color.Gray{0xb8}, p.Subtitle)
	for i, key := range p.Cells {
		box := cells.box(i, p.Width).Add(area.Min)
		for y := box.Min.Y; y < box.Max.Y; y++ {
			for x := box.Min.X; x < box.Max.X; x++ {
				c.SetRGBA(x, y, p.Legend[key].Colour)
			}
		}
	}
	c.drawLabels(area, p.Labels)
	c.drawLegend(area, p.Legend)
	return png.Encode(w, c.RGBA)
}

func (c *canvas) drawLabels(area image.Rectangle, labels []string) {
	parts, rule := newLayout(len(labels)), color.NRGBA{0xff, 0xff, 0xff, 0x38}
	for i, label := range labels {
		box := parts.box(i, area.Dx()).Add(area.Min)
		c.fill(image.Rect(box.Min.X, box.Min.Y, box.Max.X, box.Min.Y+c.scale), rule)
		c.fill(image.Rect(box.Min.X, box.Min.Y+c.scale, box.Min.X+c.scale, box.Max.Y), rule)
		// A dark plate keeps the label readable over any colour.
		plate := image.Rectangle{Max: c.point(4, 13).Add(image.Pt(font.MeasureString(c.small, label).Ceil(), 0))}
		c.fill(plate.Add(box.Min).Add(c.point(1, 1)), color.NRGBA{A: 0xa0})
		c.write(c.small, box.Min.Add(c.point(3, 11)), color.White, label)
	}
	c.fill(image.Rect(area.Max.X, area.Min.Y, area.Max.X+c.scale, area.Max.Y), rule)
	c.fill(image.Rect(area.Min.X, area.Max.Y, area.Max.X+c.scale, area.Max.Y+c.scale), rule)
}

func (c *canvas) drawLegend(area image.Rectangle, keys []Key) {
	const groupGap = 34
	step := (baseWidth - groupGap) / len(keys)
	at := image.Pt(area.Min.X, area.Max.Y).Add(c.point(0, 38))
	for _, key := range keys {
		if key.Heading != "" {
			at = at.Add(c.point(groupGap, 0))
			c.write(c.body, at.Sub(c.point(0, 9)), color.White, key.Heading)
		}
		swatch := image.Rectangle{Max: c.point(step-3, 16)}.Add(at)
		c.fill(swatch, color.Gray{0x60})
		c.fill(swatch.Inset(c.scale), key.Colour)
		c.write(c.body, at.Add(c.point(0, 34)), color.Gray{0xd0}, key.Label)
		at = at.Add(c.point(step, 0))
	}
}

func (c *canvas) point(x, y int) image.Point { return image.Pt(x, y).Mul(c.scale) }

func (c *canvas) fill(box image.Rectangle, colour color.Color) {
	draw.Draw(c.RGBA, box, image.NewUniform(colour), image.Point{}, draw.Over)
}

func (c *canvas) write(face font.Face, baseline image.Point, colour color.Color, s string) {
	pen := font.Drawer{Dst: c.RGBA, Src: image.NewUniform(colour), Face: face, Dot: fixed.P(baseline.X, baseline.Y)}
	pen.DrawString(s)
}
