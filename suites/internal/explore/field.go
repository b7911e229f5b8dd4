package explore

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/jsonschema/generate"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
)

// The part of a schema that is explored. What is required beyond it is made up in one piece.
const (
	maxDepth  = 5
	maxFields = 300
)

// field is one form of the value at a place in the arguments.
type field struct {
	generate.Node
	label
	name        string
	parent      *field
	depth       int
	required    bool
	isFirstRoot bool
	// members holds the forms of each member of an object, or of the items of an array. It is nil where the value is in one piece.
	members [][]*field
	// refers is set where the value seems to stand for a thing, as an id does.
	refers bool
	// mirrored is set where the value also travels in an HTTP header.
	mirrored bool
	clock    *clock // for a date or a time

	// candidates are the values to try, the likeliest first. The one at choice is used where the input names no other.
	candidates []source
	choice     int
	// textsRefused counts the free texts that were refused, and takesText is set once one was not.
	textsRefused int
	takesText    bool
}

// prepare reads the operation's schema. nouns are the things that the server's operations work on.
func (o *Operation) prepare(nouns map[string]bool) {
	o.sent, o.faults, o.suggested = map[string]int{}, map[string]bool{}, map[*field][]string{}
	var err error
	if o.schema, err = untrusted.Compile(o.Schema); err != nil {
		o.Problem = fmt.Errorf("the schema cannot be read: %w", err)
		return
	}
	forms := slices.DeleteFunc(generate.Forms(o.Schema), func(form generate.Node) bool { return form.Type != "object" })
	o.roots = o.newFields(generate.Member{Required: true, Forms: forms}, nil)
	if len(o.roots) > 0 {
		o.roots[0].isFirstRoot = true
	}
	// Level by level, so that the limit costs the deepest fields.
	for i := 0; i < len(o.fields) && len(o.fields) < maxFields; i++ {
		o.expand(o.fields[i])
	}
	for _, f := range o.fields {
		f.clock = clockOf(f)
		f.refers = o.refersBy(f, nouns)
	}
}

// refersBy reports whether a value seems to stand for a thing. It errs on that side where a write could do harm.
func (o *Operation) refersBy(f *field, nouns map[string]bool) bool {
	switch {
	case f.members != nil || f.Fixed() != nil || f.Type == "boolean" || f.Type == "null":
		return false
	case f.isID(), describesID.MatchString(f.description()), f.word == "userid", nouns[strings.TrimSuffix(f.word, "id")] && f.Type != "number":
		return true
	case f.isNumber():
		return o.effect >= ends && f.isAlwaysGiven()
	}
	return (f.isName() && nouns[f.kind]) || f.word == "file"
}

var describesID = regexp.MustCompile(`\b(?:IDs?|[Ii]ds?|[Ii]dentifiers?|UUID|SKU)\b|(?i)returned by|as (?:shown|given|listed) by|existing`)

func (o *Operation) newFields(member generate.Member, parent *field) (forms []*field) {
	for _, node := range member.Forms {
		f := &field{Node: node, name: member.Name, parent: parent, required: member.Required, mirrored: node.Text("x-mcp-header") != ""}
		switch {
		case parent == nil:
			f.label = label{kind: o.noun, word: o.noun}
		case parent.Type == "array":
			f.label, f.name, f.depth = parent.label, parent.name, parent.depth+1
		default:
			f.label, f.depth = labelOf(member.Name, parent.word), parent.depth+1
		}
		forms = append(forms, f)
	}
	// The first form is the usual one, and null exercises least.
	slices.SortStableFunc(forms, func(a, b *field) int { return cmp.Compare(rankOfNull(a), rankOfNull(b)) })
	o.fields = append(o.fields, forms...)
	return forms
}

func rankOfNull(f *field) int {
	if f.Type == "null" {
		return 1
	}
	return 0
}

func (o *Operation) expand(f *field) {
	if f.depth >= maxDepth || f.Fixed() != nil {
		return
	}
	var members []generate.Member
	switch f.Type {
	case "object":
		f.members, members = [][]*field{}, f.Members()
	case "array":
		members = []generate.Member{{Required: true, Forms: f.Items()}}
	}
	for _, member := range members {
		if len(o.fields) >= maxFields && !member.Required {
			continue
		}
		if forms := o.newFields(member, f); len(forms) > 0 {
			f.members = append(f.members, forms)
		}
	}
}

func (f *field) isScalar() bool { return f.Type != "object" && f.Type != "array" && f.Type != "null" }
func (f *field) isNumber() bool { return f.Type == "integer" || f.Type == "number" }

// description is the field's own, or else that of the array that holds it.
func (f *field) description() string {
	own := f.Text("description")
	if own == "" && f.parent != nil && f.parent.Type == "array" {
		return f.parent.description()
	}
	return own[:min(len(own), 1000)]
}

// path lists the members that lead to the field.
func (f *field) path() []string {
	if f.parent == nil {
		return nil
	}
	return append(f.parent.path(), f.name)
}
