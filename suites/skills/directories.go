package skills

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

// maxDepth bounds the directories above one file that are looked at.
const maxDepth = 32

func isDirectory(resource transcript.Value) bool {
	return features.MediaTypeOf(resource.Get("mimeType")) == "inode/directory" || strings.HasSuffix(resource.Get("uri").Text(), "/")
}

// directoriesAbove returns those between the skill's own directory and a file, as the file's URI spells them.
func (e entry) directoriesAbove(file string) (above []string) {
	if !strings.HasPrefix(file, e.root()+"/") || below(e.root(), file) == nil {
		return nil
	}
	for i := len(e.root()) + 1; i < len(file) && len(above) < maxDepth; i++ {
		if file[i] == '/' {
			above = append(above, file[:i])
		}
	}
	return above
}

func (s *surveyor) readDirectories(skills []entry) {
	if !s.Declares(directoryRead) {
		return
	}
	owners := map[string]entry{}
	for _, e := range skills {
		if features.IsOnTheWeb(e.uri()) {
			continue
		}
		owners[e.root()] = e
		for _, file := range e.files() {
			for _, directory := range e.directoriesAbove(file.Get("uri").Text()) {
				owners[directory] = e
			}
		}
	}
	var control entry
	queue := features.SampleOf(s.Conn, slices.Collect(maps.Keys(owners)))
	for i := 0; i < len(queue); i++ {
		e := owners[queue[i]]
		children, served := s.readDirectory(e, queue[i])
		if served && (!control.Exists() || control.isDynamic()) {
			control = e
		}
		// A directory that no entry implies may hold files that the entry lacks.
		for _, child := range children {
			uri := strings.TrimSuffix(child.Get("uri").Text(), "/")
			if isDirectory(child) && len(below(queue[i], uri)) == 1 && !owners[uri].Exists() && len(queue) < s.Options().Sample {
				owners[uri], queue = e, append(queue, uri)
			}
		}
	}
	if !control.Exists() {
		return
	}
	s.expectNoDirectory(control.uri(), "The URI is that of a file.")
	if !control.isDynamic() {
		s.expectNoDirectory(control.root()+"/"+probe.MadeUpName, "The directory does not exist.")
	}
}

func (s *surveyor) expectNoDirectory(uri, why string) {
	if reply, j := s.ask(readDirectory, uri), s.For(notADirectory); features.CanJudge(j, reply) {
		j.Expect(reply).To(harness.BeAnError(spec.CodeInvalidParams), why)
	}
}

func (s *surveyor) readDirectory(e entry, directory string) (children []transcript.Value, served bool) {
	all, j := s.pages(readDirectory, harness.Param("uri", directory)), s.For(directoryServed).About(directory)
	switch last := all.Last(); {
	case !features.CanJudge(j, last):
	case all.Endless:
		j.Fail(last, "Reading the directory %q gave the same page and cursor twice, so a client never comes to its end.", directory)
	case last.IsResult():
		if j.Pass(); last.Result().Get("resources").IsArray() {
			s.judgeChildren(e, directory, all)
		}
		return all.Items, true
	case s.isCurrent(e, j):
		j.Fail(last, "The server declares directoryRead, but reading the directory %q got %s.", directory, last)
	}
	return nil, false
}

func (s *surveyor) judgeChildren(e entry, directory string, all *harness.Listing) {
	j, children := s.For(directChildren).About(directory), map[string]transcript.Value{}
	for _, child := range all.Items {
		uri := child.Get("uri")
		segments := below(directory, uri.Text())
		if len(segments) != 1 {
			j.Fail(uri, "Reading the directory %q gave %s, which is not one of its direct children.", directory, uri)
			return
		}
		if children[segments[0]] = child; !isDirectory(child) {
			s.shown = append(s.shown, uri)
		}
	}
	files := []string{e.uri()} // which even a dynamic skill has
	for _, file := range e.files() {
		files = append(files, file.Get("uri").Text())
	}
	for _, file := range files {
		segments := below(directory, file)
		if segments == nil {
			continue
		}
		switch child := children[segments[0]]; {
		case !child.Exists():
			if s.isServed(file) && s.isCurrent(e, j) {
				j.Fail(all.Last(), "Reading the directory %q did not give %q, which the skill's entry has in it.", directory, segments[0])
			}
			return
		case len(segments) > 1 && features.MediaTypeOf(child.Get("mimeType")) != "inode/directory":
			j.Fail(child, "Reading the directory %q gave its subdirectory %q with %s as the mimeType.", directory, segments[0], child.Get("mimeType"))
			return
		}
	}
	j.Pass()
}
