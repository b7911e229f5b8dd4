package contracts

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-conform/mcp-conform/spec"
)

// FormatVersion is the version of the file that this build writes.
const FormatVersion = 1

// file is a contract as it is stored. An item that is the same in every recorded revision stands there once.
type file struct {
	Schema        string                     `json:"$schema,omitempty"`
	FormatVersion int                        `json:"formatVersion"`
	Revisions     []spec.Revision            `json:"revisions"`
	Capabilities  map[spec.Revision][]string `json:"capabilities"`
	Tools         []jsontext.Value           `json:"tools"`
	Prompts       []jsontext.Value           `json:"prompts"`
	Templates     []jsontext.Value           `json:"resourceTemplates"`
	HasResources  bool                       `json:"hasResources,omitzero"`
}

func (f *file) list(list List) *[]jsontext.Value {
	return map[List]*[]jsontext.Value{Tools: &f.Tools, Prompts: &f.Prompts, Templates: &f.Templates}[list]
}

// onlyIn is the member that limits an item to some of the recorded revisions.
const onlyIn = "onlyIn"

// Encode returns the text of the contract's file, which depends on nothing but what the server offers.
func (c *Contract) Encode() ([]byte, error) {
	f := file{FormatVersion: FormatVersion, Revisions: c.Revisions, Capabilities: map[spec.Revision][]string{}}
	for revision, surface := range c.Surfaces {
		f.Capabilities[revision], f.HasResources = surface.Capabilities, f.HasResources || surface.HasResources
	}
	for _, list := range Lists() {
		*f.list(list) = c.entries(list)
	}
	var out boundedBuffer
	if err := json.MarshalWrite(&out, f, json.Deterministic(true), jsontext.WithIndent("  ")); errors.Is(err, errTooLarge) {
		return nil, errTooLarge
	} else if err != nil {
		return nil, err
	}
	return append(out.data.Bytes(), '\n'), nil
}

func (c *Contract) entries(list List) (entries []jsontext.Value) {
	type variant struct {
		key       string
		item      Item
		revisions []spec.Revision
	}
	var variants []*variant
	known := map[string]*variant{}
	for _, revision := range c.Recorded() {
		for key, item := range c.Surfaces[revision].Lists[list] {
			whole := encoded(item)
			if known[whole] == nil {
				known[whole] = &variant{key: key, item: item}
				variants = append(variants, known[whole])
			}
			known[whole].revisions = append(known[whole].revisions, revision)
		}
	}
	slices.SortFunc(variants, func(a, b *variant) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.revisions[0], b.revisions[0]))
	})
	for _, v := range variants {
		var members [][]byte
		add := func(name string, value any) { members = append(members, []byte(encoded(name)+":"+encoded(value))) }
		for i, f := range fields[list] {
			if v.item[f.name] != nil {
				add(f.name, v.item[f.name])
			}
			if i == 0 && len(v.revisions) < len(c.Surfaces) {
				add(onlyIn, v.revisions)
			}
		}
		entries = append(entries, slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")))
	}
	return entries
}

// maxBytes keeps a file well within what can be read again.
const maxBytes = 8 << 20

var errTooLarge = errors.New("the contract would be larger than the limit of 8 MiB")

// boundedBuffer stops early, since the indentation of a deep schema grows with the square of its depth.
type boundedBuffer struct{ data bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.data.Len()+len(p) > maxBytes {
		return 0, errTooLarge
	}
	return b.data.Write(p)
}
