package userfile

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

var yamlLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// slips are the common causes of a syntax error that the parser's own words hide. A sign is words of its that prove one.
var slips = []struct {
	pattern     *regexp.Regexp
	sign, cause string
}{
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`), "tab", "the line is indented with a tab, and YAML takes only spaces"},
	{regexp.MustCompile(`(?m)^[^#\n]*[\[{](?:[^\n]*[:,])? *(\$\{|[\w.]+\[)`), "expected ','", `inside { } or [ ], YAML needs quotes around a variable or a path: "${name}", "result.items[0]"`},
	{regexp.MustCompile(`(?m)(^ *|[:-])\x{a0}`), "", "the line has a no-break space where YAML needs a plain one"},
	{regexp.MustCompile(`(?m)^[ \t]*/[/*]`), "", "a comment starts with #"},
	{regexp.MustCompile("(?m)^ *```"), "", "the line is a code fence of Markdown: remove it"},
	{regexp.MustCompile(`(?m)^ *-\t`), "", "the dash is followed by a tab, and YAML takes only spaces"},
	{regexp.MustCompile("(?m)(^ *-|:) +[`@%]"), "", "put quotes around a value that starts with `, @ or %"},
}

// YAMLFault finds the line and the cause of an error of the YAML parser.
func YAMLFault(content []byte, err error) (line int, cause string) {
	const maxSlips = 100 // of each kind, that are looked at
	line, fault := splitFault(err)
	for _, slip := range slips {
		for _, found := range slip.pattern.FindAllIndex(content, maxSlips) {
			// The parser may stumble a line away from the cause, or blame the start of what it was reading.
			if near := lineAt(content, found[0]); (near >= line-1 && near <= line+1) || (slip.sign != "" && strings.Contains(fault, slip.sign)) {
				return near, slip.cause
			}
		}
	}
	if anchor, isAlias := strings.CutPrefix(fault, "unknown anchor '"); isAlias {
		anchor, _, _ = strings.Cut(anchor, "'")
		line = lineAt(content, max(bytes.Index(content, []byte("*"+anchor)), 0))
	}
	return line, "not valid YAML: " + fault
}

func lineAt(content []byte, offset int) int { return 1 + bytes.Count(content[:offset], []byte("\n")) }

// splitFault splits an error of the YAML parser into its line and its words.
func splitFault(err error) (line int, fault string) {
	fault = err.Error()
	if match := yamlLine.FindStringSubmatch(fault); match != nil {
		line, _ = strconv.Atoi(match[1]) // the parser leaves out line 1
		fault = fault[len(match[0]):]
	}
	return max(line, 1), fault
}
