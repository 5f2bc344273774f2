package chart

import (
	"image"
	"image/color"

	"github.com/golang/freetype/raster"
)

// A canvas is a white picture that mixes its palette as it is painted on.
// With a byte to a pixel, a PNG takes a fraction of the time and the space.
type canvas struct {
	*image.Paletted
	ink color.RGBA
	// mixes holds, for the current ink, one more than the index of each old colour under each shade.
	mixes *mixes
	byInk map[color.RGBA]*mixes
}

// shades is how many steps an edge has between clear and covered.
const shades = 8

type mixes [256][shades + 1]uint16

func newCanvas(width, height int) *canvas {
	white := color.RGBA{255, 255, 255, 255}
	return &canvas{Paletted: image.NewPaletted(image.Rect(0, 0, width, height), color.Palette{white}), byInk: map[color.RGBA]*mixes{}}
}

// SetColor implements go-chart's Painter.
func (c *canvas) SetColor(ink color.Color) {
	c.ink = color.RGBAModel.Convert(ink).(color.RGBA)
	if c.byInk[c.ink] == nil {
		c.byInk[c.ink] = new(mixes)
	}
	c.mixes = c.byInk[c.ink]
}

// Paint implements go-chart's Painter.
func (c *canvas) Paint(spans []raster.Span, _ bool) {
	for _, span := range spans {
		shade := (span.Alpha*shades + 0x7fff) / 0xffff
		from, to := max(span.X0, 0), min(span.X1, c.Rect.Max.X)
		if shade == 0 || span.Y < 0 || span.Y >= c.Rect.Max.Y || from >= to {
			continue
		}
		row := c.Pix[span.Y*c.Stride:][from:to]
		for i, old := range row {
			if c.mixes[old][shade] == 0 {
				c.mixes[old][shade] = uint16(c.mix(c.Palette[old].(color.RGBA), shade)) + 1
			}
			row[i] = uint8(c.mixes[old][shade] - 1)
		}
	}
}

// mix returns the index of the ink over an old colour. Edges make do with a near
// colour sooner than areas do, so that the palette does not run out for those.
func (c *canvas) mix(old color.RGBA, shade uint32) int {
	over := func(ink, old uint8) uint8 {
		return uint8((uint32(ink)*255*shade + uint32(old)*(255*shades-uint32(c.ink.A)*shade)) / (255 * shades))
	}
	mixed := color.RGBA{over(c.ink.R, old.R), over(c.ink.G, old.G), over(c.ink.B, old.B), 255}
	nearest := c.Palette.Index(mixed)
	tolerance, room := 3, 256
	if shade < shades {
		tolerance, room = 10+len(c.Palette)/10, 224
	}
	if len(c.Palette) >= room || distance(mixed, c.Palette[nearest].(color.RGBA)) <= tolerance {
		return nearest
	}
	c.Palette = append(c.Palette, mixed)
	return len(c.Palette) - 1
}

func distance(a, b color.RGBA) int {
	apart := func(x, y uint8) int { return int(max(x, y) - min(x, y)) }
	return apart(a.R, b.R) + apart(a.G, b.G) + apart(a.B, b.B)
}
