// Package chromium gives the project's own tests a browser.
package chromium

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/onsi/ginkgo/v2"
)

// Start runs a headless Chromium that can reach nothing but 127.0.0.1, until the spec or its ordered container ends.
func Start() context.Context {
	var path string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
		}
	}
	if path == "" {
		ginkgo.Skip("Chromium is not on PATH.")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it does not start as root otherwise
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync", "no-proxy-server"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, expire := context.WithTimeout(context.Background(), 5*time.Minute)
	ginkgo.DeferCleanup(expire)
	ctx, end := chromedp.NewExecAllocator(ctx, options...)
	ginkgo.DeferCleanup(end)
	ctx, closeTab := chromedp.NewContext(ctx)
	ginkgo.DeferCleanup(closeTab)
	return ctx
}
