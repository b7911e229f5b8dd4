package protocol

import (
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/spec"
)

// extensionFile is the name that a file of [Definitions] has among the others.
const extensionFile = "extension.json"

// Definitions are an extension's own schemas. They are safe for concurrent use.
type Definitions struct {
	files      func() files
	validators sync.Map // from entry to func() (*validator, error)
}

// NewDefinitions takes a file that is written like the protocol's own, and may refer to those. It is read when first used.
func NewDefinitions(file []byte) *Definitions {
	return &Definitions{files: sync.OnceValue(func() files {
		all := maps.Clone(library())
		all[extensionFile] = parseFile(extensionFile, file)
		return all
	})}
}

// Validate holds any JSON value against one of the file's definitions. The paths of the violations start at the value.
func (d *Definitions) Validate(revision spec.Revision, definition string, value any) (violations []Violation, err error) {
	defer recoverInto(&err)
	chosen := entry{revision: revision, own: reference(extensionFile + "#/definitions/" + strings.ReplaceAll(definition, "/", "~1"))}
	schema, err := chosen.compiled(d.files(), &d.validators)
	if err != nil {
		return nil, err
	}
	if body := asObject(value); body != nil {
		return schema.validate(body)
	}
	return schema.validateWhole(value)
}

func recoverInto(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("the validator broke: %v", fault)
	}
}
