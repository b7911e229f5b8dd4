package skills

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var (
	negotiation   = spec.Skills.Section("capability-negotiation")
	format        = spec.Skills.Section("skill-format")
	mapping       = spec.Skills.Section("resource-mapping")
	metadata      = spec.Skills.Section("resource-metadata")
	manifest      = spec.Skills.Section("resources")
	listing       = spec.Skills.Section("listing-skills")
	getting       = spec.Skills.Section("getting-a-skill")
	directories   = spec.Skills.Section("reading-directories")
	errorHandling = spec.Skills.Section("error-handling")

	directoryRead = spec.Skills.Method(readDirectory).Capability
)

const agentSkills = "https://agentskills.io/specification"

var (
	listChecks      = []*harness.Check{listServed, resourcesDeclared, resultValid, canBeGot, unknownSkill, namesUnique}
	entryChecks     = []*harness.Check{entryValid, frontmatterValid, uriEndsInName, uriSegments, manifestValid, withinLimits}
	fileChecks      = []*harness.Check{fileReadable, digestMatches, hasFrontmatter, frontmatterMatches, resourceMetadata, metaPrefix, unknownFile, manifestComplete}
	directoryChecks = []*harness.Check{directoryServed, directChildren, notADirectory}
)

var (
	listServed = &harness.Check{
		ID: "skills/list-served", Level: spec.Must, Section: listing, Also: []spec.Section{negotiation},
		Rule:   "A server that declares the extension answers skills/list.",
		Passes: "A result for each page. The list may be empty, or partial.",
		Fix:    "Implement skills/list, or drop the extension from the capabilities.",
	}
	resourcesDeclared = &harness.Check{
		ID: "skills/resources-declared", Level: spec.Must, Section: negotiation,
		Rule:   "A server that declares the extension declares resources too.",
		Passes: "server/discover has both.",
		Fix:    `Add "resources": {} to the capabilities: the files of a skill are read with resources/read.`,
	}
	resultValid = &harness.Check{
		ID: "skills/result-valid", Level: spec.Must, Section: listing, Also: []spec.Section{getting, directories},
		Rule:   "The results of the extension's three methods are tagged complete, and have their members. Those of skills/list and skills/get have ttlMs and cacheScope.",
		Passes: "Each required member is there, and each known member has an allowed type and value.",
		Fix:    `Correct the value at the path shown. "ttlMs": 0 with "cacheScope": "private" is always safe.`,
	}
	canBeGot = &harness.Check{
		ID: "skills/listed-can-be-got", Level: spec.Must, Section: getting, Also: []spec.Section{negotiation},
		Rule:   "skills/get answers for every skill that the server serves.",
		Passes: "The entry with the URI that was asked for. A skill that has left the list meanwhile is not judged.",
		Fix:    "Implement skills/get, and look a skill up by the URI of its SKILL.md.",
	}
	unknownSkill = &harness.Check{
		ID: "skills/unknown-skill-error", Level: spec.Must, Section: errorHandling, Also: []spec.Section{getting},
		Rule:   "skills/get for a URI that is no skill gets error -32602.",
		Sends:  "skills/get for a made-up skill.",
		Passes: "Error -32602. A server that makes up a skill on demand is not judged.",
		Fix:    "Reply with -32602, as for an unknown resource.",
	}
	namesUnique = &harness.Check{
		ID: "skills/names-unique", Level: spec.Should, Section: spec.Skills.Section("names"),
		Rule:   "No two skills in the list have the same name.",
		Passes: "Skills with different URIs have different names.",
		Fix:    "Rename one of them, and its directory with it.",
	}

	entryValid = &harness.Check{
		ID: "skills/entry-valid", Level: spec.Must, Section: spec.Skills.Section("skill-entries"), Also: []spec.Section{manifest},
		Rule:   `An entry has a uri, a frontmatter with a name and a description, and as resources either "dynamic" or a list of files, each with a uri, a digest and a size.`,
		Passes: "Each required member is there and has its type. A digest reads sha256: and 64 hexadecimal digits in lower case.",
		Fix:    "Correct the value at the path shown.",
	}
	frontmatterValid = &harness.Check{
		ID: "skills/frontmatter-valid", Level: spec.Must, Section: format, Also: []spec.Section{mapping, agentSkills},
		Rule: "A skill's name has 1 to 64 lower-case letters, digits and single inner hyphens. " +
			"Its description has 1 to 1024 characters, and its compatibility, if any, 1 to 500.",
		Passes: "The three fields keep to that. Letters of any script are fine, and so are further fields.",
		Fix:    "Correct the field in SKILL.md. A new name needs the same name for the directory.",
	}
	uriEndsInName = &harness.Check{
		ID: "skills/uri-ends-in-name", Level: spec.Must, Section: mapping, Also: []spec.Section{spec.Skills.Section("frontmatter")},
		Rule:   "The URI of a skill ends in its name and /SKILL.md.",
		Passes: "It does, under any scheme and after any prefix.",
		Fix:    "Serve the skill as skill://PREFIX/NAME/SKILL.md, with the name from its frontmatter.",
	}
	uriSegments = &harness.Check{
		ID: "skills/uri-segments-valid", Level: spec.Should, Section: mapping,
		Rule:    "In a skill:// URI, the first segment is a host's name by RFC 3986, and the rest of the prefix are valid segments of a path.",
		Passes:  "No segment has a character that needs percent-encoding there. Other schemes are legal, and are not judged.",
		Fix:     "Percent-encode the segment, or choose a plainer prefix.",
		NotSeen: "No skill has a prefix under skill://.",
	}
	manifestValid = &harness.Check{
		ID: "skills/manifest-valid", Level: spec.Must, Section: manifest,
		Rule:   "The resources of an entry name each file once, SKILL.md among them, and nothing outside the skill's directory.",
		Passes: "They do. A nested skill's files may be in both entries.",
		Fix:    "Build the list from the files below the skill's directory, SKILL.md included.",
	}
	withinLimits = &harness.Check{
		ID: "skills/within-limits", Level: spec.Should, Section: spec.Skills.Section("limits"),
		Rule:   "A skill has at most 512 files, and at most 16 MiB in all.",
		Passes: "The entry's count and the sum of its sizes are within those.",
		Fix:    "Split the skill, or leave out what it does not need: a host may refuse a larger one.",
	}

	fileReadable = &harness.Check{
		ID: "skills/file-can-be-read", Level: spec.Must, Section: manifest, Also: []spec.Section{format, spec.Skills.Section("skill-uris")},
		Rule:   "Each file that an entry names can be read with resources/read.",
		Passes: "A result with contents. Web addresses, and files too large for a message, are left out.",
		Fix:    "Serve the file under the URI that the entry gives it.",
	}
	digestMatches = &harness.Check{
		ID: "skills/digest-matches", Level: spec.Must, Section: manifest, Also: []spec.Section{spec.Skills.Section("integrity-and-verification")},
		Rule:   "The size and the SHA-256 digest of a file are those of the bytes that are read.",
		Passes: "Both fit the UTF-8 of a text, or the bytes of a blob. After a mismatch the entry is fetched again, and one that has changed is no failure.",
		Fix:    `Count and hash the very bytes that you serve, after any change of line ends. Content that changes with each read takes "resources": "dynamic".`,
	}
	hasFrontmatter = &harness.Check{
		ID: "skills/file-has-frontmatter", Level: spec.Must, Section: format, Also: []spec.Section{agentSkills},
		Rule:   "SKILL.md begins with YAML frontmatter.",
		Passes: "A mapping in valid YAML between two lines of ---.",
		Fix:    "Serve the whole file, with its frontmatter. Quote a value that has a colon and a space in it.",
	}
	frontmatterMatches = &harness.Check{
		ID: "skills/frontmatter-matches", Level: spec.Must, Section: spec.Skills.Section("frontmatter"),
		Rule:   "An entry's frontmatter is that of its SKILL.md, with every field.",
		Passes: "The same fields and values. A value without quotes may have the type that either version of YAML gives it, or be a string.",
		Fix:    "Parse the YAML, and put all of it in the entry unchanged: a host refuses the skill over any difference.",
	}
	resourceMetadata = &harness.Check{
		ID: "skills/resource-metadata", Level: spec.Should, Section: metadata,
		Rule:    "The resource of a SKILL.md has the type text/markdown, and the name and description of its frontmatter.",
		Passes:  "The type when it is read, and all three where it is in resources/list.",
		Fix:     "Take name and description from the frontmatter, and set mimeType to text/markdown.",
		NotSeen: "No SKILL.md under skill:// was read.",
	}
	metaPrefix = &harness.Check{
		ID: "skills/meta-prefix", Level: spec.Should, Section: metadata,
		Rule:    "A field of the frontmatter that is repeated in the resource's _meta has the prefix io.modelcontextprotocol.skills/.",
		Passes:  "It has. A key under another party's prefix is not judged, since an intermediary may have added it.",
		Fix:     "Write the key as in io.modelcontextprotocol.skills/license.",
		NotSeen: "No SKILL.md repeats a field of its frontmatter in _meta.",
	}
	unknownFile = &harness.Check{
		ID: "skills/unknown-file-error", Level: spec.Must, Section: errorHandling,
		Rule:   "Reading a file that a skill does not have gets error -32602.",
		Sends:  "resources/read for a made-up file in a skill that is not dynamic, once its SKILL.md was read.",
		Passes: "Error -32602.",
		Fix:    "Look the file up in the skill's manifest, and reply with -32602 if it is not there.",
	}
	manifestComplete = &harness.Check{
		ID: "skills/manifest-complete", Level: spec.Must, Section: manifest,
		Rule:    "The resources of an entry name every file of the skill, those of nested skills included.",
		Passes:  "Each file below the skill that shows in resources/list, in a directory or in a nested skill is there, at the latest when the entry is fetched again.",
		Fix:     "List every file that you serve below the skill's directory: a host refuses to read any other.",
		NotSeen: "Nothing but the entries themselves shows which files the skills have.",
	}

	directoryServed = &harness.Check{
		ID: "skills/directory-served", Level: spec.Must, Needs: directoryRead, Section: directories, Also: []spec.Section{negotiation},
		Rule:   "A server that declares directoryRead answers resources/directory/read for every directory of a skill.",
		Passes: "A result for the skill's own directory and for those below it, asked for without a trailing slash.",
		Fix:    "Serve each level of each skill as a directory, or drop directoryRead.",
	}
	directChildren = &harness.Check{
		ID: "skills/directory-lists-children", Level: spec.Must, Needs: directoryRead, Section: directories,
		Rule:   "A directory read gives every direct child and nothing deeper, with a subdirectory as inode/directory.",
		Passes: "Its pages hold each child that the entry implies, at the latest when the entry is fetched again.",
		Fix:    "List one level. Give a subdirectory once, with the mimeType inode/directory, in place of its files.",
	}
	notADirectory = &harness.Check{
		ID: "skills/not-a-directory-error", Level: spec.Must, Needs: directoryRead, Section: errorHandling, Also: []spec.Section{directories},
		Rule:   "resources/directory/read for a file, or for a URI that does not exist, gets error -32602.",
		Sends:  "That method for a SKILL.md and for a made-up directory beside it, once a real directory was read.",
		Passes: "Error -32602.",
		Fix:    "Reply with -32602: an empty list says that the directory exists.",
	}
)

var internalErrors = &harness.Check{
	ID: "skills/errors-standard", Level: spec.Must, Revisions: spec.Skills.Revisions, Section: errorHandling,
	Rule:      "An internal failure of the extension's methods gets error -32603, and errors should explain their cause.",
	Unchecked: features.NoFailure,
}
