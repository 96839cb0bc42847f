package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"
)

// browser is one tab of headless Chromium, driven over its DevTools pipe.
type browser struct {
	t        *testing.T
	commands *os.File
	answers  *bufio.Reader
	session  string
	lastID   int
	// Since the last visit began: every address asked for, even in vain, and every complaint on the console.
	requests, complaints []string
	loaded               bool
}

type devToolsMessage struct {
	ID            int
	Method        string
	Result, Error json.RawMessage
	Params        struct {
		Request struct{ URL string }
		Entry   struct{ Text string }
	}
}

func openBrowser(t *testing.T) *browser {
	// Not t.TempDir, which fails if one of Chromium's children still writes there. It goes with the lab.
	home := must(os.MkdirTemp("", "chromium"))(t)
	chromium := exec.CommandContext(t.Context(), "chromium", "--headless", "--remote-debugging-pipe", "--user-data-dir="+home, "--window-size=1200,900",
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync")
	if os.Geteuid() == 0 {
		chromium.Args = append(chromium.Args, "--no-sandbox")
	}
	in, commands, err := os.Pipe()
	check(t, err)
	answers, out, err := os.Pipe()
	check(t, err)
	chromium.ExtraFiles, chromium.Env = []*os.File{in, out}, append(os.Environ(), "HOME="+home)
	check(t, chromium.Start())
	_, _ = in.Close(), out.Close()
	t.Cleanup(func() { _, _, _ = chromium.Wait(), commands.Close(), answers.Close() })
	check(t, answers.SetReadDeadline(time.Now().Add(2*time.Minute)))

	b := &browser{t: t, commands: commands, answers: bufio.NewReader(answers)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", map[string]any{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", map[string]any{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Network", "Log"} {
		b.call(domain+".enable", nil, nil)
	}
	return b
}

func (b *browser) call(method string, params map[string]any, result any) {
	b.t.Helper()
	b.lastID++
	command := must(json.Marshal(struct {
		ID      int            `json:"id"`
		Session string         `json:"sessionId,omitempty"`
		Method  string         `json:"method"`
		Params  map[string]any `json:"params,omitempty"`
	}{b.lastID, b.session, method, params}))(b.t)
	must(b.commands.Write(append(command, 0)))(b.t)
	answer := b.receive()
	for answer.ID != b.lastID {
		answer = b.receive()
	}
	if answer.Error != nil {
		b.t.Fatalf("%s: %s", method, answer.Error)
	} else if result != nil {
		check(b.t, json.Unmarshal(answer.Result, result))
	}
}

func (b *browser) receive() (message devToolsMessage) {
	b.t.Helper()
	text := must(b.answers.ReadBytes(0))(b.t)
	check(b.t, json.Unmarshal(text[:len(text)-1], &message))
	switch message.Method {
	case "Network.requestWillBeSent":
		b.requests = append(b.requests, message.Params.Request.URL)
	case "Log.entryAdded":
		b.complaints = append(b.complaints, message.Params.Entry.Text)
	case "Page.loadEventFired":
		b.loaded = true
	}
	return message
}

// visit returns once the page has loaded, and has had a moment to ask for more.
func (b *browser) visit(url string) {
	b.t.Helper()
	b.requests, b.complaints, b.loaded = nil, nil, false
	b.call("Page.navigate", map[string]any{"url": url}, nil)
	for !b.loaded {
		b.receive()
	}
	time.Sleep(500 * time.Millisecond)
	b.evaluate("0")
}

// evaluate gives the value of some JavaScript, as a string.
func (b *browser) evaluate(expression string) string {
	b.t.Helper()
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", map[string]any{"expression": "String(" + expression + ")"}, &answer)
	if answer.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, answer.ExceptionDetails)
	}
	return answer.Result.Value
}
