// Package browsertest opens a page in headless Chromium, for tests that use it as a reader would.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// patience is only ever spent by a failing test.
const patience = 90 * time.Second

// Browser is a tab that shows one page.
type Browser struct {
	t        *testing.T
	tab      context.Context
	url      string
	problems chan string // exceptions, and errors in the console such as a breach of the policy
}

// NoWebGL is a flag for Open. Without a picture to draw, a large graph opens quickly.
const NoWebGL = "disable-3d-apis"

// Open shows markup from a file, in a browser that can resolve no name. It skips the test if Chromium is missing.
// Expressions may use $ for querySelector, and all(selector) for the text of each match.
func Open(t *testing.T, markup string, flags ...string) *Browser {
	t.Helper()
	file := filepath.Join(t.TempDir(), "page.html")
	check(t, os.WriteFile(file, []byte(markup), 0o600))
	return Visit(t, "file://"+file, flags...)
}

// Visit is Open for a page that is served on 127.0.0.1.
func Visit(t *testing.T, url string, flags ...string) *Browser {
	t.Helper()
	b := &Browser{t: t, tab: launch(t, t.TempDir(), flags), url: url, problems: make(chan string, 1)}
	check(t, chromedp.Listen(b.tab, b.noteProblem))
	call(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: `
		window.$ = (selector) => document.querySelector(selector);
		window.all = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
		addEventListener("pageshow", () => window.isShown = true)`})
	b.load(chromedp.Navigate(b.url))
	return b
}

// launch returns the first tab of a browser that ends with the test.
func launch(t *testing.T, home string, flags []string) context.Context {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.Env("HOME=" + home), chromedp.StartTimeout(patience),
		chromedp.Headless, chromedp.NoFirstRun, chromedp.WindowSize(1100, 1300),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("use-angle", "swiftshader"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	}
	for _, flag := range append(flags, "enable-unsafe-swiftshader", "disable-back-forward-cache",
		"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync") {
		options = append(options, chromedp.Flag(flag, true))
	}
	limited, release := context.WithTimeout(context.WithoutCancel(t.Context()), 2*patience)
	t.Cleanup(release)
	tab, _ := chromedp.NewContext(limited, chromedp.WithAllocatorOptions(options...))
	t.Cleanup(func() { _ = chromedp.Cancel(tab) }) // which waits for the browser to let go of its home
	return tab
}

// noteProblem keeps the first.
func (b *Browser) noteProblem(event any) {
	var problem string
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		problem = fmt.Sprintf("%+v: %+v", e.ExceptionDetails, e.ExceptionDetails.Exception)
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			problem = e.Entry.Text
		}
	}
	if problem != "" && len(b.problems) == 0 {
		b.problems <- problem
	}
}

func (b *Browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.tab, steps...))
}

func call[Params, Result any](b *Browser, command cdp.Command[Params, Result], params Params) Result {
	b.t.Helper()
	result, err := chromedp.Call(b.tab, command, params)
	check(b.t, err)
	return result
}

// load takes steps that end on the page, and waits for the page's own work, which takes a frame and a timer.
func (b *Browser) load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.do(steps...)
	b.Await("window.isShown", "true")
	b.Eval("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
}

// BecomePhone opens the page again on a touch screen that is 390 pixels wide.
func (b *Browser) BecomePhone() {
	b.t.Helper()
	b.load(chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile, chromedp.EmulateTouch), chromedp.Navigate(b.url))
}

// Resize gives the window another size.
func (b *Browser) Resize(width, height int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
	b.Await("[innerWidth, innerHeight]", fmt.Sprint(width, ",", height))
}

// Follow loads the page anew, from a link that ends in the fragment.
func (b *Browser) Follow(fragment string) {
	b.t.Helper()
	b.load(chromedp.Navigate("about:blank"), chromedp.Navigate(b.url+fragment))
}

// Reload presses that button.
func (b *Browser) Reload() {
	b.t.Helper()
	b.load(chromedp.Reload())
}

// LeaveAndGoBack goes to another page, and presses Back. The page is loaded anew.
func (b *Browser) LeaveAndGoBack() {
	b.t.Helper()
	b.load(chromedp.Navigate("about:blank")) // on its own, since the history cannot be read until that page has settled
	b.load(chromedp.NavigateBack())
}

// ExpectNoProblems fails the test if a script threw, or the browser logged an error.
func (b *Browser) ExpectNoProblems() {
	b.t.Helper()
	if len(b.problems) > 0 {
		b.t.Fatalf("the browser reported %s", <-b.problems)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eval returns the value of a JavaScript expression, as a string.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("Promise.resolve("+expression+").then(String)", chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// Until looks again after each frame that the browser draws.
func (b *Browser) Until(what string, ok func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !ok(); b.Eval("new Promise(requestAnimationFrame)") {
		b.ExpectNoProblems()
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Await waits for an expression to have a value.
func (b *Browser) Await(expression, want string) {
	b.t.Helper()
	b.Until(expression+" to be "+want, func() bool { return b.Eval(expression) == want })
}

// Expect checks the value of an expression.
func (b *Browser) Expect(expression, want string) {
	b.t.Helper()
	if got := b.Eval(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}
