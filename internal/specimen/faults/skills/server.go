// Package skills gives the specimen the Skills extension, and has the quirks of that.
package skills

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

type object = map[string]any

const (
	id            = "io.modelcontextprotocol/skills"
	listSkills    = "skills/list"
	getSkill      = "skills/get"
	readDirectory = "resources/directory/read"

	teaRoot = "skill://kitchen/tea"
	tea     = teaRoot + "/SKILL.md"
	timing  = teaRoot + "/notes/timing.md"
)

// library is the skills that are served. A quirk changes it before it is installed.
type library struct {
	// frontmatters holds that of each skill, and files the bytes of each file, by URI.
	frontmatters map[string]object
	files        map[string]string
	settings     object
	// editEntry changes an entry that is about to be sent.
	editEntry func(entry object)
	// edition counts the reads of a file that changes when it is first read, or is nil.
	edition *atomic.Int32
}

// add makes a skill whose frontmatter is JSON, which is YAML too.
func (l *library) add(root string, frontmatter object) {
	l.frontmatters[root+"/SKILL.md"] = frontmatter
	l.files[root+"/SKILL.md"] = "---\n" + string(specimen.Encode(frontmatter)) + "\n---\n\nDo it with care.\n"
}

func described(name string) object {
	return object{"name": name, "description": "Explains " + name + "."}
}

// with returns the setup of a specimen with the skills.
func with(change func(*library)) func(*specimen.Server) {
	return func(s *specimen.Server) {
		l := &library{frontmatters: map[string]object{}, settings: object{"directoryRead": true}, editEntry: func(object) {}, files: map[string]string{
			timing: "Three minutes at 80 °C.\n", teaRoot + "/cup.png": "\x89PNG\r\n\x1a\n",
		}}
		l.add(teaRoot, object{"name": "tea", "description": "Brews tea.", "license": "MIT"})
		l.add("skill://toast", described("toast"))
		change(l)
		l.install(s)
	}
}

func (l *library) install(s *specimen.Server) {
	s.DeclareExtension(id, l.settings)
	s.PageSizes[listSkills], s.PageSizes[readDirectory] = 1, 2
	if l.frontmatters[tea] != nil {
		listed := l.resource(tea)
		listed["_meta"] = object{"io.modelcontextprotocol.skills/license": "MIT"}
		s.Resources = append(s.Resources, listed)
	}
	s.ServeStateless(listSkills, func(c *specimen.Call) object {
		var entries []object
		for _, uri := range slices.Sorted(maps.Keys(l.frontmatters)) {
			entries = append(entries, l.entry(uri))
		}
		return c.Page("skills", entries)
	})
	s.ServeStateless(getSkill, func(c *specimen.Call) object {
		if uri := specimen.As[string](c.Params["uri"]); l.frontmatters[uri] != nil {
			return c.Cacheable(object{"skill": l.entry(uri)})
		}
		return c.Fail(specimen.CodeInvalidParams, "No such skill")
	})
	if l.settings["directoryRead"] == true {
		s.ServeStateless(readDirectory, l.readDirectory)
	}
	s.Wrap("resources/read", l.read)
}

func (l *library) below(directory string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.files)), func(uri string) bool { return !strings.HasPrefix(uri, directory+"/") })
}

func (l *library) bytesOf(uri string) string {
	if l.edition != nil && uri == timing && l.edition.Load() > 0 {
		return l.files[uri] + "Or four.\n"
	}
	return l.files[uri]
}

func (l *library) entry(uri string) object {
	var files []any
	for _, file := range l.below(strings.TrimSuffix(uri, "/SKILL.md")) {
		files = append(files, object{"uri": file, "size": len(l.bytesOf(file)), "digest": fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(l.bytesOf(file))))})
	}
	entry := object{"uri": uri, "frontmatter": specimen.Clone(l.frontmatters[uri]), "resources": files}
	l.editEntry(entry)
	return entry
}

func (l *library) resource(uri string) object {
	resource := object{"uri": uri, "name": path.Base(uri), "mimeType": map[string]string{".md": "text/markdown", ".png": "image/png"}[path.Ext(uri)]}
	if frontmatter := l.frontmatters[uri]; frontmatter != nil {
		resource["name"], resource["description"] = frontmatter["name"], frontmatter["description"]
	}
	return resource
}

func (l *library) read(c *specimen.Call, next func() object) object {
	uri := specimen.As[string](c.Params["uri"])
	if _, found := l.files[uri]; !found {
		return next()
	}
	if l.edition != nil && uri == timing {
		l.edition.Add(1)
	}
	content := object{"uri": uri, "mimeType": l.resource(uri)["mimeType"]}
	if data := l.bytesOf(uri); utf8.ValidString(data) {
		content["text"] = data
	} else {
		content["blob"] = base64.StdEncoding.EncodeToString([]byte(data))
	}
	return c.Cacheable(object{"contents": []object{content}})
}

func (l *library) readDirectory(c *specimen.Call) object {
	directory := specimen.As[string](c.Params["uri"])
	var children []object
	for _, uri := range l.below(directory) {
		name, _, isDeeper := strings.Cut(strings.TrimPrefix(uri, directory+"/"), "/")
		if !isDeeper {
			children = append(children, l.resource(uri))
		} else if specimen.Entry(children, "name", name) == nil {
			children = append(children, object{"uri": directory + "/" + name, "name": name, "mimeType": "inode/directory"})
		}
	}
	if children == nil {
		return c.Fail(specimen.CodeInvalidParams, "No such directory")
	}
	return c.Page("resources", children)
}
