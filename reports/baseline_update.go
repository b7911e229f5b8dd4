package reports

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	baselineHeading = `# Failures that mcp-conform shows as known, and that do not fail the run.
# Give each its reason, and perhaps a last day: "expires: YYYY-MM-DD".
# The subject "" is a failure that concerns no tool, resource or method in particular.
`
	baselineReason = "Not fixed yet."
)

// BaselineUpdate is a baseline that was brought up to date.
type BaselineUpdate struct {
	Baseline *Baseline
	Text     []byte // for its file
	Added    int    // entries
	// Removed names each entry that went, or the revision that it lost.
	Removed []string
}

// UpdateBaseline returns the gate's baseline with the report's gating failures added, and without the entries that
// were examined and passed. All else stays, comments too. It refuses a report of an incomplete run.
func (g Gate) UpdateBaseline(report *Report) (*BaselineUpdate, error) {
	if g.Baseline == nil {
		return nil, errors.New("the gate has no baseline")
	}
	// An entry that has expired still stands for its failure: a new one would renew it unasked.
	timeless := *g.Baseline
	timeless.excuses = slices.Clone(timeless.excuses)
	for i := range timeless.excuses {
		timeless.excuses[i].Expires = ""
	}
	defer g.Apply(report)
	uses := Gate{Level: g.Level, Also: g.Also, Baseline: &timeless}.mark(report)
	if len(report.Problems)+len(g.doubts(report)) > 0 {
		return nil, errors.New("the server could not be judged in full, so the run does not show what fails")
	}

	document, key, list, err := g.Baseline.editable()
	if err != nil {
		return nil, err
	}
	added := newBaselineEntries(report)
	update := &BaselineUpdate{Baseline: g.Baseline, Text: g.Baseline.source, Added: len(added), Removed: prune(key, list, uses)}
	if update.Added+len(update.Removed) == 0 && len(update.Text) > 0 {
		return update, nil
	}
	g.Baseline.keepBlankLines(list)
	list.Content = append(list.Content, added...)
	if update.Text, err = g.Baseline.encode(document); err != nil {
		return nil, err
	}
	if update.Baseline, err = ParseBaseline(g.Baseline.path, update.Text); err != nil {
		return nil, fmt.Errorf("the file's layout does not allow the change, so edit it by hand: %w", err)
	}
	update.Baseline.markNew(g.Baseline)
	return update, nil
}

// editable returns the baseline's document, and the list of entries in it with its key, which it makes if need be.
func (b *Baseline) editable() (document, key, list *yaml.Node, err error) {
	if document, err = userfile.ParseYAML(b.path, b.source); err != nil {
		return nil, nil, nil, err
	}
	if len(document.Content) == 0 {
		comments := slices.DeleteFunc(strings.Split(string(b.source), "\n"), func(line string) bool { return !strings.HasPrefix(strings.TrimSpace(line), "#") })
		document.HeadComment = cmp.Or(strings.ReplaceAll(strings.Join(comments, "\n"), "\r", ""), baselineHeading)
		document.Content = []*yaml.Node{{Kind: yaml.MappingNode, Content: []*yaml.Node{
			yamlText("formatVersion"), {Kind: yaml.ScalarNode, Value: strconv.Itoa(baselineVersion)},
		}}}
	}
	root := document.Content[0]
	if yamlMember(root, "known") == 0 {
		root.Content = append(root.Content, yamlText("known"), &yaml.Node{Kind: yaml.SequenceNode})
	}
	at := yamlMember(root, "known")
	key, list = root.Content[at-1], root.Content[at]
	switch old := *list; old.Kind {
	case yaml.SequenceNode:
	case yaml.MappingNode:
		*list = yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{&old}}
	default:
		*list = yaml.Node{Kind: yaml.SequenceNode, LineComment: old.LineComment, FootComment: old.FootComment}
	}
	// A comment after "known: []" has no place once the list has lines of its own.
	key.HeadComment = joinComments(key.HeadComment, key.LineComment, list.LineComment)
	root.Style, list.Style, key.LineComment, list.LineComment = 0, 0, "", ""
	return document, key, list, nil
}

// prune removes obsolete entries and revisions, and names them.
// An entry takes with it the comments inside it and directly above it. The others move to the list's key.
func prune(key, list *yaml.Node, uses []*excuseUse) (pruned []string) {
	all, needed := map[int]int{}, map[int][]spec.Revision{}
	for _, s := range uses {
		if all[s.entry]++; !s.obsolete() {
			needed[s.entry] = append(needed[s.entry], s.revision)
		} else {
			pruned = append(pruned, s.String())
		}
	}
	var kept []*yaml.Node
	for i, entry := range list.Content {
		if len(needed[i]) > 0 {
			kept = append(kept, entry)
		} else {
			above := entry.HeadComment + "\n"
			key.HeadComment = joinComments(key.HeadComment, above[:max(strings.LastIndex(above, "\n\n"), 0)], footComments(entry))
		}
		if at := yamlMember(entry, "revision"); at > 0 && len(needed[i]) > 0 && len(needed[i]) < all[i] {
			// A new node, since other entries may share the old one by its anchor.
			revisions := yamlRevisions(needed[i])
			revisions.LineComment, entry.Content[at] = entry.Content[at].LineComment, revisions
		}
	}
	list.Content = kept
	inlineOrphans(list, map[*yaml.Node]bool{})
	return pruned
}

func footComments(node *yaml.Node) (comments string) {
	for _, child := range node.Content {
		comments = joinComments(comments, footComments(child))
	}
	return joinComments(comments, node.FootComment)
}

func joinComments(comments ...string) string {
	return strings.Join(slices.DeleteFunc(comments, func(comment string) bool { return comment == "" }), "\n")
}

// inlineOrphans moves an anchored value that went with a removed entry to the first place that still uses it.
func inlineOrphans(node *yaml.Node, present map[*yaml.Node]bool) {
	present[node] = true
	for i, child := range node.Content {
		if child.Alias != nil && !present[child.Alias] {
			node.Content[i] = child.Alias
		}
		inlineOrphans(node.Content[i], present)
	}
}

// newBaselineEntries makes an entry for each subject that fails the run, with all revisions in which it does.
func newBaselineEntries(report *Report) []*yaml.Node {
	type key struct {
		server, id, subject string
		transport           spec.Transport
		// isWhole is set for a warning or note that the SDK causes, and so will cause for the next tool too.
		isWhole bool
	}
	var order []key
	revisions, comments := map[key][]spec.Revision{}, map[key]string{}
	for run, result := range report.Results() {
		for _, failure := range result.failures() {
			if !result.Gates || result.Known != nil || failure.Known != nil {
				continue
			}
			k, comment := key{run.Server.Alias, result.ID, failure.Name, run.Transport, false}, "# "+text.Printable(text.Clip(failure.Message, 200))
			if len(result.AlsoIn) > 0 && result.Level != spec.Must {
				k.subject, k.isWhole = "", true
				comment += "\n# Also in " + text.Printable(result.bare()) + ", so the entry covers every subject."
			}
			if revisions[k] == nil {
				order, comments[k] = append(order, k), comment
			}
			if !slices.Contains(revisions[k], run.Revision) {
				revisions[k] = append(revisions[k], run.Revision)
			}
		}
	}
	slices.SortFunc(order, func(a, b key) int {
		return cmp.Or(cmp.Compare(a.server, b.server), cmp.Compare(a.id, b.id), cmp.Compare(a.subject, b.subject))
	})
	entries := make([]*yaml.Node, len(order))
	for i, k := range order {
		members := []*yaml.Node{yamlText("id"), yamlText(k.id)}
		if !k.isWhole {
			members = append(members, yamlText("subject"), yamlText(k.subject))
		}
		members = append(members, yamlText("revision"), yamlRevisions(revisions[k]))
		if k.transport != "" {
			members = append(members, yamlText("transport"), yamlText(string(k.transport)))
		}
		if k.server != "" {
			members = append(members, yamlText("server"), yamlText(k.server))
		}
		entries[i] = &yaml.Node{
			Kind: yaml.MappingNode, HeadComment: comments[k],
			Content: append(members, yamlText("reason"), yamlText(baselineReason)),
		}
	}
	return entries
}

func yamlText(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

func yamlRevisions(revisions []spec.Revision) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, revision := range revisions {
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: string(revision)})
	}
	if len(revisions) == 1 {
		return list.Content[0]
	}
	return list
}

// yamlMember returns the index of a key's value in a mapping's content, or 0.
func yamlMember(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i + 1
		}
	}
	return 0
}
