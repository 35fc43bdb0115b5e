package browsertest

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// Press clicks an element.
func (b *Browser) Press(selector string) {
	b.t.Helper()
	b.Eval(fmt.Sprintf("$(%q).click()", selector))
}

// Enter types text into a box, in place of what was there.
func (b *Browser) Enter(selector, text string) {
	b.t.Helper()
	b.Eval(fmt.Sprintf("($(%q).focus(), document.activeElement.select())", selector))
	call(b, input.InsertText, input.InsertTextParams{Text: text})
}

// Submit types text into a box, and presses the Enter key.
func (b *Browser) Submit(selector, text string) {
	b.t.Helper()
	b.Enter(selector, text)
	b.do(chromedp.KeyEvent(kb.Enter))
}

// TabBack presses Shift and Tab.
func (b *Browser) TabBack() {
	b.t.Helper()
	b.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(chromedp.ModifierShift)))
}

// Save presses a link, and returns the file of that name that the browser saves.
func (b *Browser) Save(name string) string {
	b.t.Helper()
	folder := b.t.TempDir()
	call(b, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	b.Press(fmt.Sprintf("a[download=%q]", name))
	var content []byte
	b.Until(name+" to be saved", func() bool {
		content, _ = os.ReadFile(filepath.Join(folder, name)) // it has another name until it is whole
		return len(content) > 0
	})
	return string(content)
}

// Choose picks the option of a menu that has the value.
func (b *Browser) Choose(selector, value string) {
	b.t.Helper()
	b.Eval(fmt.Sprintf(`Object.assign($(%q), {value: %q}).dispatchEvent(new Event("input", {bubbles: true}))`, selector, value))
}

// Touch puts fingers on the screen, moves them all by the same way, and lifts them. With no way, it taps.
func (b *Browser) Touch(way image.Point, fingers ...image.Point) {
	b.t.Helper()
	send := func(kind input.DispatchTouchEventType, moved image.Point, fingers []image.Point) {
		points := []*input.TouchPoint{}
		for i, at := range fingers {
			points = append(points, &input.TouchPoint{ID: new(float64(i)), X: float64(at.X + moved.X), Y: float64(at.Y + moved.Y)})
		}
		call(b, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: points})
	}
	send("touchStart", image.Point{}, fingers)
	if way != (image.Point{}) {
		send("touchMove", way.Div(2), fingers)
		send("touchMove", way, fingers)
	}
	send("touchEnd", way, nil)
}

// Click clicks the mouse at a point of the window.
func (b *Browser) Click(at image.Point) {
	b.t.Helper()
	x, y := float64(at.X), float64(at.Y)
	b.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y), chromedp.MouseClickXY(x, y))
}

// Disc looks in a screenshot for a patch of one colour that is larger than any swatch or stroke of text.
func (b *Browser) Disc(c color.RGBA) (at image.Point, found bool) {
	b.t.Helper()
	shot, err := png.Decode(bytes.NewReader(call(b, page.CaptureScreenshot, page.CaptureScreenshotParams{OptimizeForSpeed: new(true)}).Data))
	check(b.t, err)
	is := func(x, y int) bool { return color.RGBAModel.Convert(shot.At(x, y)) == c }
	for y := 0; y < shot.Bounds().Dy(); y += 2 {
		for x := 0; x < shot.Bounds().Dx(); x += 2 {
			if is(x, y) && is(x-6, y) && is(x+6, y) && is(x, y-6) && is(x, y+6) {
				return image.Pt(x, y), true
			}
		}
	}
	return image.Point{}, false
}

// AwaitDisc waits until Disc finds the colour, or no longer does.
func (b *Browser) AwaitDisc(c color.RGBA, want bool) (at image.Point) {
	b.t.Helper()
	b.Until(fmt.Sprintf("a node of colour %v to be drawn: %t", c, want), func() (found bool) {
		at, found = b.Disc(c)
		return found == want
	})
	return at
}
