package skills

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// Quirks lists the faults and oddities of the extension. The oddity "skills" is the plain, correct server.
func Quirks() []specimen.Quirk {
	all := slices.Concat(methodFaults(), entryFaults(), fileFaults(), directoryFaults(), oddities())
	for i := range all {
		if all[i].Revision = specimen.Rev20260728; all[i].Setup == nil {
			all[i].Setup = correct
		}
	}
	return all
}

var correct = with(func(*library) {})

// then changes the server once it has the skills.
func then(change func(*specimen.Server)) func(*specimen.Server) {
	return func(s *specimen.Server) {
		correct(s)
		change(s)
	}
}

func lacking(method string) func(*specimen.Server) {
	return then(func(s *specimen.Server) { delete(s.Methods, method) })
}

func adding(root string, frontmatter object) func(*specimen.Server) {
	return with(func(l *library) { l.add(root, frontmatter) })
}

// editingTea changes the entry of one skill, whose files are SKILL.md, cup.png and notes/timing.md.
func editingTea(edit func(entry object, files []any)) func(*specimen.Server) {
	return with(func(l *library) {
		l.editEntry = func(entry object) {
			if entry["uri"] == tea {
				edit(entry, specimen.As[[]any](entry["resources"]))
			}
		}
	})
}

func stating(member string, value any) func(*specimen.Server) {
	return editingTea(func(_ object, files []any) { specimen.As[object](files[2])[member] = value })
}

func methodFaults() []specimen.Quirk {
	return []specimen.Quirk{
		{Name: "skills-no-list", Summary: "declares skills, and lacks skills/list", Breaks: "skills/list-served", Setup: lacking(listSkills)},
		{Name: "skills-no-get", Summary: "declares skills, and lacks skills/get", Breaks: "skills/listed-can-be-got", Setup: lacking(getSkill)},
		{
			Name: "skills-no-resources", Summary: "declares skills, and not resources", Breaks: "skills/resources-declared",
			Setup: then(func(s *specimen.Server) { delete(s.Capabilities, "resources") }),
		},
		{
			Name: "skills-no-hints", Summary: "gives no caching hints with an entry", Breaks: "skills/result-valid",
			Handle: hook.EditResult(getSkill, func(_ *specimen.Call, result object) { delete(result, "ttlMs") }),
		},
		{Name: "skills-unknown-internal", Summary: "has an internal error for an unknown skill", Breaks: "skills/unknown-skill-error", Handle: hook.Recode(getSkill, specimen.CodeInternalError)},
	}
}

func entryFaults() []specimen.Quirk {
	return []specimen.Quirk{
		{Name: "skills-same-name", Summary: "has two skills of one name", Breaks: "skills/names-unique", Setup: adding("skill://garden/tea", described("tea"))},
		{Name: "skills-bare-digest", Summary: "gives a digest without its prefix", Breaks: "skills/entry-valid", Setup: stating("digest", strings.Repeat("0", 64))},
		{
			Name: "skills-no-manifest", Summary: "gives null as an entry's resources", Breaks: "skills/entry-valid",
			Setup: editingTea(func(entry object, _ []any) { entry["resources"] = nil }),
		},
		{Name: "skills-capital-name", Summary: "has a skill with a capital in its name", Breaks: "skills/frontmatter-valid", Setup: adding("skill://Jam", described("Jam"))},
		{
			Name: "skills-long-description", Summary: "has a skill with too long a description", Breaks: "skills/frontmatter-valid",
			Setup: adding("skill://jam", object{"name": "jam", "description": strings.Repeat("Jam. ", 300)}),
		},
		{Name: "skills-other-folder", Summary: "serves a skill from a folder of another name", Breaks: "skills/uri-ends-in-name", Setup: adding("skill://marmalade", described("jam"))},
		{Name: "skills-port-in-prefix", Summary: "has a colon in the first segment of a URI", Breaks: "skills/uri-segments-valid", Setup: adding("skill://shelf:2/jam", described("jam"))},
		{
			Name: "skills-main-file-unlisted", Summary: "leaves SKILL.md out of an entry's resources", Breaks: "skills/manifest-valid",
			Setup: editingTea(func(entry object, files []any) { entry["resources"] = files[1:] }),
		},
		{
			Name: "skills-file-outside", Summary: "lists a file outside the skill", Breaks: "skills/manifest-valid",
			Setup: editingTea(func(entry object, files []any) {
				outside := specimen.Clone(specimen.As[object](files[1]))
				outside["uri"], entry["resources"] = teaRoot+"/../cup.png", append(files, outside)
			}),
		},
		{
			Name: "skills-too-many-files", Summary: "has a skill with over 512 files", Breaks: "skills/within-limits",
			Setup: func(s *specimen.Server) {
				with(func(l *library) {
					for i := range 512 {
						l.files[fmt.Sprintf("skill://toast/%d.md", i)] = "A slice."
					}
				})(s)
				delete(s.PageSizes, readDirectory)
			},
		},
	}
}

func fileFaults() []specimen.Quirk {
	listedAs := func(member string, value any) func(*specimen.Server) {
		return then(func(s *specimen.Server) { specimen.Entry(s.Resources, "uri", tea)[member] = value })
	}
	reads := func(uri string) func(*specimen.Call) bool {
		return func(c *specimen.Call) bool {
			return c.Method == "resources/read" && strings.HasPrefix(specimen.As[string](c.Params["uri"]), uri)
		}
	}
	return []specimen.Quirk{
		{
			Name: "skills-file-missing", Summary: "does not serve a file that an entry lists", Breaks: "skills/file-can-be-read",
			Handle: hook.When(reads(timing), func(c *specimen.Call) object { return c.Fail(specimen.CodeInvalidParams, "No such file") }),
		},
		{Name: "skills-size-in-characters", Summary: "counts the characters of a file as its size", Breaks: "skills/digest-matches", Setup: stating("size", 24)},
		{Name: "skills-stale-digest", Summary: "keeps the digest of an older file", Breaks: "skills/digest-matches", Setup: stating("digest", "sha256:"+strings.Repeat("0", 64))},
		{
			Name: "skills-body-only", Summary: "serves SKILL.md without its frontmatter", Breaks: "skills/file-has-frontmatter",
			Setup: with(func(l *library) { l.files[tea] = "Do it with care.\n" }),
		},
		{
			Name: "skills-curated-frontmatter", Summary: "leaves a field of the frontmatter out of an entry", Breaks: "skills/frontmatter-matches",
			Setup: editingTea(func(entry object, _ []any) { delete(specimen.As[object](entry["frontmatter"]), "license") }),
		},
		{
			Name: "skills-curated-list", Summary: "leaves a field of the frontmatter out of the list alone", Breaks: "skills/frontmatter-matches",
			Handle: hook.EditResult(listSkills, func(_ *specimen.Call, result object) {
				delete(specimen.As[object](specimen.Dig(specimen.As[[]any](result["skills"])[0], "frontmatter")), "license")
			}),
		},
		{Name: "skills-named-by-file", Summary: "lists a SKILL.md under the file's name", Breaks: "skills/resource-metadata", Setup: listedAs("name", "SKILL.md")},
		{Name: "skills-bare-meta", Summary: "repeats a field in _meta without the prefix", Breaks: "skills/meta-prefix", Setup: listedAs("_meta", object{"license": "MIT"})},
		{
			Name: "skills-unknown-file-internal", Summary: "has an internal error for a file that a skill lacks", Breaks: "skills/unknown-file-error",
			Handle: hook.EditError(specimen.CodeInvalidParams, func(c *specimen.Call, _, failure object) {
				if reads("skill://")(c) {
					failure["code"] = specimen.CodeInternalError
				}
			}),
		},
		{
			Name: "skills-shallow-manifest", Summary: "leaves the files of a subdirectory out of an entry", Breaks: "skills/manifest-complete",
			Setup: editingTea(func(entry object, files []any) { entry["resources"] = files[:2] }),
		},
	}
}

func directoryFaults() []specimen.Quirk {
	editingNotes := func(edit func(notes object)) specimen.Handler {
		return hook.EditResult(readDirectory, func(_ *specimen.Call, result object) {
			for _, child := range specimen.As[[]any](result["resources"]) {
				if specimen.Dig(child, "name") == "notes" {
					edit(specimen.As[object](child))
				}
			}
		})
	}
	return []specimen.Quirk{
		{Name: "skills-no-directories", Summary: "declares directoryRead, and lacks the method", Breaks: "skills/directory-served", Setup: lacking(readDirectory)},
		{
			Name: "skills-directory-recursive", Summary: "gives the files of a subdirectory in its place", Breaks: "skills/directory-lists-children",
			Handle: editingNotes(func(notes object) { notes["uri"], notes["mimeType"] = timing, "text/markdown" }),
		},
		{
			Name: "skills-directory-untyped", Summary: "gives a subdirectory no mimeType", Breaks: "skills/directory-lists-children",
			Handle: editingNotes(func(notes object) { delete(notes, "mimeType") }),
		},
		{
			Name: "skills-dynamic-directory-empty", Summary: "gives no children for the directory of a dynamic skill", Breaks: "skills/directory-lists-children",
			Setup: editingTea(func(entry object, _ []any) { entry["resources"] = "dynamic" }),
			Handle: hook.When(func(c *specimen.Call) bool { return c.Method == readDirectory && c.Params["uri"] == teaRoot }, func(c *specimen.Call) object {
				return c.Result(object{"resources": []object{}})
			}),
		},
		{
			Name: "skills-file-as-directory", Summary: "reads anything as an empty directory", Breaks: "skills/not-a-directory-error",
			Handle: hook.InsteadOfError(readDirectory, func(c *specimen.Call) object { return c.Result(object{"resources": []object{}}) }),
		},
	}
}

func oddities() []specimen.Quirk {
	return []specimen.Quirk{
		{Name: "skills", Summary: "has skills, with directories"},
		{
			Name: "skills-unusual", Summary: "has a nested skill, a dynamic one, one under another scheme, and no directories",
			Setup: with(func(l *library) {
				l.settings = object{}
				l.add(teaRoot+"/th%C3%A9", described("thé"))
				l.add("skill://menu", described("menu"))
				l.add("pantry://top/shelf/jam", object{"name": "jam", "description": "Spreads.\n", "metadata": object{"version": 1}, "since": "2026-01-02"})
				l.files["pantry://top/shelf/jam/SKILL.md"] = "\uFEFF---\r\nname: jam\r\nmetadata: {version: 1.0}\r\nsince: 2026-01-02\r\ndescription: >\r\n  Spreads.\r\n---\r\n"
				l.editEntry = func(entry object) {
					if entry["uri"] == "skill://menu/SKILL.md" {
						entry["resources"] = "dynamic"
					}
				}
			}),
		},
		{
			Name: "skills-annotated", Summary: "has an intermediary's annotation that repeats a skill's name",
			Setup: then(func(s *specimen.Server) {
				specimen.Entry(s.Resources, "uri", tea)["_meta"] = object{"com.example.gateway/name": "tea"}
			}),
		},
		{Name: "skills-changing", Summary: "changes a file, and its entry, just as that is read", Setup: with(func(l *library) { l.edition = new(atomic.Int32) })},
		{
			Name: "skills-unlisted", Summary: "serves its skills, and lists none",
			Handle: hook.EditResult(listSkills, func(_ *specimen.Call, result object) {
				result["skills"] = []object{}
				delete(result, "nextCursor")
			}),
		},
	}
}
