package reports

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/userfile"
	"github.com/mcp-conform/mcp-conform/spec"
)

const baselineVersion = 1

var (
	baselineKeys      = []string{"formatVersion", "known"}
	baselineEntryKeys = []string{"id", "subject", "revision", "transport", "server", "reason", "expires"}
)

// ReadBaseline reads a baseline file. Its errors name the file and the line.
func ReadBaseline(path string) (*Baseline, error) {
	data, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	return ParseBaseline(path, data)
}

// Reread reads the baseline's file again, so that an update loses nothing that was written to it meanwhile.
func (b *Baseline) Reread() (*Baseline, error) {
	now, err := ReadBaseline(b.path)
	if errors.Is(err, fs.ErrNotExist) {
		return ParseBaseline(b.path, nil)
	} else if err != nil {
		return nil, err
	}
	now.markNew(b)
	return now, nil
}

// markNew keeps the entries that the run did not start with from counting as fixed.
func (b *Baseline) markNew(earlier *Baseline) {
	old := map[string]bool{}
	for _, e := range earlier.excuses {
		old[e.String()] = !e.isNew
	}
	for i := range b.excuses {
		b.excuses[i].isNew = !old[b.excuses[i].String()]
	}
}

// ParseBaseline reads the text of a baseline, which may be empty. The path is for messages.
func ParseBaseline(path string, data []byte) (*Baseline, error) {
	b := &Baseline{path: path, source: data}
	document, err := userfile.ParseYAML(path, data)
	if err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return b, nil
	}
	root := userfile.Node{Node: document.Content[0], Path: path}
	// A later version may have other keys, so the version is looked at first.
	keys, err := root.Map("a baseline, with its entries under \"known\",")
	if version := keys["formatVersion"]; !version.IsNull() && version.Value != strconv.Itoa(baselineVersion) {
		return nil, version.Errorf("this mcp-conform reads baselines of formatVersion %d, not %q", baselineVersion, version.Value)
	}
	if err == nil {
		_, err = root.Fields("a baseline", baselineKeys...)
	}
	if err != nil {
		return nil, err
	}
	for i, item := range keys["known"].Items() {
		excuses, err := parseBaselineEntry(i, item)
		if err != nil {
			return nil, err
		}
		b.excuses = append(b.excuses, excuses...)
	}
	return b, nil
}

func parseBaselineEntry(index int, node userfile.Node) ([]excuse, error) {
	keys, err := node.Map("an entry, with an id and a reason,", baselineEntryKeys...)
	if err != nil {
		return nil, err
	}
	read := func(key string) string {
		value, given := keys[key]
		if !given {
			return ""
		}
		// A limit that was left empty is refused, since it would excuse more than was meant.
		text, failure := value.Text(key)
		err = cmp.Or(err, failure)
		return text
	}
	e := excuse{entry: index, place: node.Place(), id: strings.TrimSpace(read("id")), subject: read("subject"), server: read("server")}
	e.Reason, e.Expires, e.hasSubject = strings.TrimSpace(read("reason")), strings.TrimSpace(read("expires")), !keys["subject"].IsNull()
	transport := read("transport")
	switch _, notADate := time.Parse(time.DateOnly, e.Expires); {
	case err != nil:
		return nil, err
	case e.id == "":
		return nil, node.Errorf("the entry needs the id of a requirement")
	case e.Reason == "":
		return nil, node.Errorf("the entry for %q needs a reason", e.id)
	case e.Expires != "" && notADate != nil:
		return nil, keys["expires"].Errorf("expires: %q is not a date of the form YYYY-MM-DD", e.Expires)
	case transport != "":
		if e.transport, err = spec.ParseTransport(transport); err != nil {
			return nil, keys["transport"].Errorf("%w", err)
		}
	}
	revisions, limited := keys["revision"]
	if !limited {
		return []excuse{e}, nil
	}
	return e.forEach(revisions)
}

func (e *excuse) forEach(revisions userfile.Node) ([]excuse, error) {
	var excuses []excuse
	for _, item := range revisions.Items() {
		one := *e
		var err error
		if one.revision, err = spec.ParseRevision(item.Value); err != nil {
			return nil, item.Errorf("%w", err)
		}
		excuses = append(excuses, one)
	}
	if excuses == nil {
		return nil, fmt.Errorf("%s: revision has no value", revisions.Place())
	}
	return excuses, nil
}
