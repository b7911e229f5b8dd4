package proctree

import "testing"

func TestBatchLine(t *testing.T) {
	line, err := batchLine(`C:\Program Files\npx.cmd`, []string{`a&b`, `say "hi"`, `%PATH%`, `dir\`})
	const want = `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\npx.cmd" "a&b" "say ""hi""" "%%cd:~,%PATH%%cd:~,%" "dir\\""`
	if line != want || err != nil {
		t.Errorf("got %s (%v), want %s", line, err, want)
	}
	if _, err := batchLine("npx.cmd", []string{"a\nb"}); err == nil {
		t.Error("a line break was accepted, which would end the command")
	}
}
