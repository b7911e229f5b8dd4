package reports_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/internal/testkit/chromium"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// browser is a headless Chromium that can reach nothing but loopback.
type browser struct{ ctx context.Context }

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	GinkgoHelper()
	Expect(chromedp.Do(b.ctx, steps...)).To(Succeed())
}

// open shows a page, and returns the count of the requests for anything else.
func (b browser) open(page string, width int64, scheme string) *atomic.Int64 {
	GinkgoHelper()
	var others atomic.Int64
	origin := testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" && r.URL.Path != "/favicon.ico" {
			others.Add(1)
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = w.Write([]byte(page))
	}))
	b.do(chromedp.EmulateViewport(width, 900), chromedp.Navigate(origin))
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	Expect(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media)).To(Equal(cdp.Empty{}))
	return &others
}

func (b browser) eval(expression string) (any, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[any](expression, chromedp.EvalAwaitPromise))
}

// visible gives the text of the elements that match and are shown.
func (b browser) visible(selector string) (any, error) {
	return b.eval(`[...document.querySelectorAll("` + selector + `")].filter(e => e.checkVisibility()).map(e => e.textContent)`)
}

// screenshot saves the page in the folder that SCREENSHOT_DIR names, if it is set.
func (b browser) screenshot(name string) {
	GinkgoHelper()
	if dir := os.Getenv("SCREENSHOT_DIR"); dir != "" {
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(filepath.Join(dir, name+".png"), image, 0o600)).To(Succeed())
	}
}

var _ = Describe("The HTML report in a browser", Label("browser"), Ordered, ContinueOnFailure, func() {
	var b browser
	BeforeAll(func() { b = browser{chromium.Start()} })
	const overflows = "document.documentElement.scrollWidth > innerWidth"

	It("leads with the verdict, and draws each exchange with the offending value marked", func() {
		b.open(rendered(storedReport(), reports.HTML), 1360, "light")
		b.screenshot("light")
		Expect(b.visible("h1")).To(ConsistOf("FAIL"))
		Expect(b.visible(".finding .id")).To(HaveExactElements("lifecycle/unknown-version", "tools/name-characters", "lifecycle/second-initialize"))
		Expect(b.visible("mark")).To(HaveExactElements(`"1999-01-01"`, `"add note"`))
		Expect(b.visible(".fail .arrow code")).To(HaveExactElements("POST /mcp", "200 OK"))
		Expect(b.eval("document.querySelector('.fail.entry a').href")).To(Equal(storedReport().Runs[0].Results[0].Spec))
	})

	It("follows a dark theme", func() {
		const lightness = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
		b.open(rendered(storedReport(), reports.HTML), 1360, "light")
		Expect(b.eval(lightness)).To(BeNumerically(">", 200))
		b.open(rendered(storedReport(), reports.HTML), 1360, "dark")
		b.screenshot("dark")
		Expect(b.eval(lightness)).To(BeNumerically("<", 50))
	})

	It("fits a phone, however long its words", func() {
		b.open(rendered(storedReport(), reports.HTML), 375, "light")
		b.screenshot("phone")
		Expect(b.eval(overflows)).To(BeFalse())
		b.open(rendered(hostileReport(strings.Repeat("w", 300)), reports.HTML), 375, "light")
		Expect(b.eval(overflows)).To(BeFalse())
	})

	It("shows all five revisions on a phone", func() {
		report := storedReport()
		run := report.Runs[1]
		report.Runs = nil
		for _, run.Revision = range spec.Revisions() {
			report.Runs = append(report.Runs, run)
		}
		b.open(rendered(report, reports.HTML), 375, "light")
		Expect(b.eval("(s => s.scrollWidth - s.clientWidth)(document.querySelector('.overview .scroll'))")).To(BeNumerically("==", 0))
	})

	It("searches, filters and opens by keyboard", func() {
		b.open(rendered(storedReport(), reports.HTML), 1360, "light")
		b.do(chromedp.KeyEvent("/" + kb.Backspace + "ANSWERED every")) // chromedp types a key even if the page handled it
		Expect(b.visible(".id")).To(ConsistOf("jsonrpc/request-answered"))
		b.do(chromedp.Focus(chromedp.CSS("[type=reset]")), chromedp.KeyEvent(kb.Tab+kb.Enter))
		Expect(b.visible("dd")).To(ContainElement("Every request is answered."))

		b.do(chromedp.Focus(chromedp.CSS("[data-area=tools][data-revision='2026-07-28']")), chromedp.KeyEvent(kb.Enter))
		Expect(b.visible(".id")).To(ConsistOf("tools/name-characters", "tools/structured-content"))
		b.do(chromedp.Focus(chromedp.CSS("[value=warn]")), chromedp.KeyEvent(" "))
		Expect(b.visible(".id")).To(ConsistOf("tools/structured-content"))
		b.do(chromedp.Focus(chromedp.CSS("[type=reset]")), chromedp.KeyEvent(kb.Enter))
		Eventually(b.visible, time.Minute).WithArguments(".id").Should(HaveLen(9))
	})

	It("says why there is no verdict", func() {
		b.open(rendered(neverStarted(), reports.HTML), 1360, "light")
		b.screenshot("no-verdict")
		Expect(b.visible("h1, .obstacle")).To(HaveExactElements("NO VERDICT", neverStarted().Problems[0]))
	})

	It("has a policy that stops a script or a request, should one get in", func() {
		page := strings.Replace(rendered(storedReport(), reports.HTML), "<main>", "<main><script>window.ran = true</script><img src=/image>", 1)
		others := b.open(page, 1360, "light")
		Expect(b.eval("fetch('/data').then(() => 'fetched', () => window.ran ? 'ran' : 'stopped')")).To(Equal("stopped"))
		Expect(others.Load()).To(BeZero())
	})

	It("searches a matrix", func() {
		fixed := storedReport()
		fixed.Runs[0].Results[0].Status, fixed.Runs[0].Results[5].Status, fixed.Runs[0].Server.Version = reports.Pass, reports.Pass, "1.3.0"
		b.open(renderedMatrix(reports.HTML, "notes.json", storedReport(), fixed), 1100, "light")
		b.screenshot("matrix")
		b.do(chromedp.SendKeys(chromedp.CSS("#words"), "unknown-version"))
		Expect(b.visible(".row td")).To(HaveExactElements("1/2", "fail", "pass"))
	})
})
