package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"nmroll/testdata/lab"
)

// hostilePage is the page of a real run's log, in which each field has been given that text after its own name.
func hostilePage(t *testing.T, text string, fields ...string) (path string) {
	log := must(os.ReadFile("../../internal/timeline/testdata/lost"))(t)
	for _, field := range fields {
		value := must(json.Marshal(field + text))(t)
		log = regexp.MustCompile(`"`+field+`":"[^"]*"`).ReplaceAllLiteral(log, fmt.Appendf(nil, "%q:%s", field, value))
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "log"), log, 0o644))
	path = filepath.Join(dir, "page.html")
	if result := must(lab.Nmroll(t.Context(), "spark", "timeline", filepath.Join(dir, "log"), "--html", path))(t); result.Exit != 0 {
		t.Fatal(result.Stderr)
	}
	return path
}

func TestTimelinePageInChromium(t *testing.T) {
	slow(t)
	var served atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { served.Add(1) }))
	defer server.Close()
	hostile := `"'></title></svg><img src="` + server.URL + `/image"><script>window.ran = true</script>`
	fields := []string{"App Name", "Stage Name", "Removed Reason"}
	path := hostilePage(t, hostile, fields...)
	page, b := string(must(os.ReadFile(path))(t)), openBrowser(t)
	show := func(name, text string) (requests []string) {
		file := filepath.Join(filepath.Dir(path), name)
		check(t, os.WriteFile(file, []byte(text), 0o644))
		b.visit("file://" + file)
		return slices.DeleteFunc(b.requests, func(url string) bool { return url == "file://"+file })
	}

	// The policy must not be what keeps the page quiet and harmless, so it is tried without as well.
	unguarded := regexp.MustCompile(`<meta http-equiv="Content-Security-Policy".*`).ReplaceAllString(page, "")
	for name, text := range map[string]string{"guarded.html": page, "unguarded.html": unguarded} {
		if requests := show(name, text); len(requests) > 0 || len(b.complaints) > 0 || served.Load() > 0 {
			t.Errorf("%s asked for %q, and drew the complaints %q", name, requests, b.complaints)
		}
		b.want(`window.ran || document.querySelectorAll("img, script").length`, "0")
	}
	b.want(`document.querySelector("h1").innerText`, "App Name"+hostile)
	for _, field := range fields {
		shown := b.evaluate(`(document.querySelectorAll("details").forEach(list => list.open = true), document.body.innerText)`)
		if !strings.Contains(shown, field+hostile) {
			t.Errorf("the %s is not shown as text in:\n%s", field, shown)
		}
	}
	b.wantChart()

	// The checks can fail: the same text, as markup, is seen to run and to reach the server, unless the policy stops it.
	show("stopped.html", page+hostile)
	if b.want(`window.ran`, "undefined"); len(b.complaints) == 0 || served.Load() > 0 {
		t.Errorf("under the policy, markup drew %d complaints and made %d requests", len(b.complaints), served.Load())
	}
	requests := show("markup.html", unguarded+hostile)
	if b.want(`window.ran`, "true"); len(requests) != 1 || served.Load() != 1 {
		t.Errorf("markup was seen to ask for %q, and the server had %d requests", requests, served.Load())
	}
}

// wantChart requires every part of the chart to be drawn, in a wide window and on a phone, and other colours in the dark.
func (b *browser) wantChart() {
	b.t.Helper()
	const fill = `getComputedStyle(document.querySelector(".plot .idle")).fill`
	light := b.evaluate(fill)
	b.call("Emulation.setEmulatedMedia", map[string]any{"features": []any{map[string]string{"name": "prefers-color-scheme", "value": "dark"}}}, nil)
	if dark := b.evaluate(fill); dark == light {
		b.t.Errorf("the chart is %s in the dark too", dark)
	}
	for _, width := range []int{1200, 360} {
		b.call("Emulation.setDeviceMetricsOverride", map[string]any{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false}, nil)
		b.want(`document.documentElement.scrollWidth <= innerWidth`, "true")
		for part, least := range map[string]int{".busy": 40, ".idle": 40, ".waiting": 40, ".held": 40, ".added": 4, ".removed": 4, ".fetch_failed": 4, ".stage rect": 4} {
			b.want(fmt.Sprintf(`[...document.querySelectorAll(".chart %s")].map(e => e.getBoundingClientRect()).some(box => Math.min(box.width, box.height) >= %d)`, part, least), "true")
		}
	}
}

func (b *browser) want(expression, want string) {
	b.t.Helper()
	if got := b.evaluate(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}
