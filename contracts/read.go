package contracts

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/internal/jsontree"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
	"github.com/mcp-conform/mcp-conform/spec"
)

// ErrEmpty is the error for a file that holds nothing.
var ErrEmpty = errors.New("the file is empty")

var conflictMarker = regexp.MustCompile(`(?m)^<{7} `)

// Read reads a contract's file. Its errors name the file.
func Read(path string) (*Contract, error) {
	data, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads the text of a contract. The path is for messages.
func Parse(path string, data []byte) (*Contract, error) {
	at := func(offset int64, format string, args ...any) error {
		return fmt.Errorf("%s:%d: %s", path, 1+bytes.Count(data[:min(int(offset), len(data))], []byte("\n")), fmt.Sprintf(format, args...))
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, fmt.Errorf("%s: %w", path, ErrEmpty)
	}
	if found := conflictMarker.FindIndex(data); found != nil {
		return nil, at(int64(found[0]), "the file has a merge conflict; take either side, and run with --update-contract")
	}
	// A later version may have other keys, so the version is looked at first.
	var head struct {
		FormatVersion jsontext.Value `json:"formatVersion"`
	}
	err := json.Unmarshal(data, &head)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, at(syntax.ByteOffset, "not valid JSON: %v", syntax.Err)
	}
	switch version := string(head.FormatVersion); {
	case err != nil, version == "":
		return nil, fmt.Errorf("%s: not a contract of mcp-conform: it has no formatVersion", path)
	case version != fmt.Sprint(FormatVersion):
		return nil, fmt.Errorf("%s: this mcp-conform reads contracts of formatVersion %d, not %s", path, FormatVersion, text.Clip(version, 20))
	}
	var f file
	err = json.Unmarshal(data, &f, json.RejectUnknownMembers(true))
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		return nil, at(wrong.ByteOffset, "a contract has no key %q", wrong.JSONPointer.LastToken())
	} else if ok {
		return nil, at(wrong.ByteOffset, "%s has the wrong type", wrong.JSONPointer)
	}
	var c *Contract
	if err == nil {
		c, err = f.contract()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// contract refuses whatever would be misread as a promise of less.
func (f *file) contract() (*Contract, error) {
	if len(f.Revisions) == 0 || len(f.Capabilities) == 0 {
		return nil, errors.New("a contract needs revisions, and the capabilities of at least one")
	}
	c := &Contract{Revisions: slices.Compact(slices.Sorted(slices.Values(f.Revisions))), Surfaces: map[spec.Revision]*Surface{}}
	for revision, names := range f.Capabilities {
		c.Surfaces[revision] = &Surface{slices.Sorted(slices.Values(names)), map[List]Items{Tools: {}, Prompts: {}, Templates: {}}, f.HasResources}
	}
	for _, revision := range slices.Concat(c.Revisions, c.Recorded()) {
		if _, err := time.Parse(time.DateOnly, string(revision)); err != nil {
			return nil, fmt.Errorf("the revision %q is not a date such as %s", revision, spec.V20251125)
		}
	}
	for _, list := range Lists() {
		if *f.list(list) == nil {
			return nil, fmt.Errorf("a contract needs %s, even if the list is empty", list)
		}
		for i, entry := range *f.list(list) {
			if err := c.add(list, entry); err != nil {
				return nil, fmt.Errorf("%s[%d]: %w", list, i, err)
			}
		}
	}
	return c, nil
}

func (c *Contract) add(list List, entry jsontext.Value) error {
	value, err := jsontree.Parse(entry)
	if err != nil {
		return err
	}
	item, known := objectOf(value), append(slices.Clip(fields[list]), field{onlyIn, aList})
	for _, name := range sortedKeys(item) {
		if i := slices.IndexFunc(known, func(f field) bool { return f.name == name }); i < 0 {
			return fmt.Errorf("a %s has no key %q", list.Noun(), name)
		} else if !known[i].of.fits(item[name]) {
			return fmt.Errorf("%s has to be %s", name, known[i].of)
		}
	}
	key, revisions := list.keyOf(item), c.Recorded()
	if key == "" {
		return fmt.Errorf("a %s needs its %s", list.Noun(), known[0].name)
	}
	if limits := listOf(item[onlyIn]); len(limits) > 0 {
		revisions = nil
		for _, limit := range limits {
			revision, _ := limit.(string)
			revisions = append(revisions, spec.Revision(revision))
		}
	}
	delete(item, onlyIn)
	for _, revision := range revisions {
		switch surface := c.Surfaces[revision]; {
		case surface == nil:
			return fmt.Errorf("%s names %q, which capabilities does not", onlyIn, revision)
		case surface.Lists[list][key] != nil:
			return fmt.Errorf("the %s %q is given twice", list.Noun(), key)
		default:
			surface.Lists[list][key] = item
		}
	}
	return nil
}
