package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Flags collects what the command line gives.
type Flags struct {
	given map[string][]value
}

// fileOption names the configuration file, and so is the one flag without a key in it.
var fileOption = option{name: "config", arg: "FILE", usage: "read settings from this file; flags win", byDefault: DefaultFile + ", if there is one"}

// flag is a pflag.Value that keeps text, to be checked together with the file's values.
type flag struct {
	*option
	given map[string][]value
}

func (f flag) String() string { return "" }

// Type is in ASCII, since pflag lines up its columns by bytes.
func (f flag) Type() string {
	if f.shape == boolean {
		return "bool" // which the help shows with no argument
	}
	return strings.ReplaceAll(f.arg, "…", "...")
}

func (f flag) Set(text string) error {
	if !f.repeats() {
		// The last value wins, as usual, but a file that was silently left out could turn a failure into a pass.
		if earlier := f.given[f.name]; f.isPath && len(earlier) > 0 && earlier[0].text != text {
			return fmt.Errorf("it takes one path, and has %q already", earlier[0].text)
		}
		delete(f.given, f.name)
	}
	f.given[f.name] = append(f.given[f.name], f.split(value{text: text})...)
	return nil
}

func (o *option) split(v value) []value {
	if o.shape != list {
		return []value{v}
	}
	var values []value
	for item := range strings.SplitSeq(strings.TrimRight(v.text, ", "), ",") {
		values = append(values, value{strings.TrimSpace(item), v.place})
	}
	return values
}

// AddFlags gives a command the named flags, or all of them. The ids complete selectors.
func AddFlags(command *cobra.Command, ids func() []string, only ...string) *Flags {
	f := &Flags{given: map[string][]value{}}
	command.Flags().SortFlags = false
	for _, o := range append(slices.Collect(options), &fileOption) {
		if o.positional || (len(only) > 0 && !slices.Contains(only, o.name)) {
			continue
		}
		added := command.Flags().VarPF(flag{o, f.given}, o.name, o.short, o.help())
		if o.shape == boolean {
			added.NoOptDefVal, added.DefValue = "true", "false"
		}
		// Registering fails only for a flag that is missing or has a function already.
		_ = command.RegisterFlagCompletionFunc(o.name, func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return o.complete(typed, ids)
		})
	}
	return f
}

func (o *option) help() string {
	if o.byDefault == "" {
		return o.usage
	}
	return fmt.Sprintf("%s (default: %s)", o.usage, o.byDefault)
}

func (o *option) complete(typed string, ids func() []string) ([]string, cobra.ShellCompDirective) {
	choices, directive := slices.Clone(o.choices), cobra.ShellCompDirectiveNoFileComp
	switch {
	case o.name == "report":
		for _, format := range reports.Formats() {
			choices = append(choices, string(format)+"=")
		}
		directive |= cobra.ShellCompDirectiveNoSpace
	case o.name == "cwd":
		directive = cobra.ShellCompDirectiveFilterDirs
	case o.isPath || o == &fileOption:
		directive = cobra.ShellCompDirectiveDefault
	case slices.Contains(selectorOptions, o.name):
		if o.name == "fail-on" {
			choices = names(spec.Levels())
		}
		for _, id := range ids() {
			choices = append(choices, spec.Area(id), id)
		}
	}
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	for i := range choices {
		choices[i] = earlier + choices[i]
	}
	slices.Sort(choices)
	return slices.DeleteFunc(slices.Compact(choices), func(c string) bool { return !strings.HasPrefix(c, typed) }), directive
}

// Usage lists all flags by group.
func Usage() string {
	var out strings.Builder
	for _, group := range append(slices.Clone(groups), group{"Configuration", []option{fileOption}}) {
		fmt.Fprintf(&out, "\n%s:\n", group.title)
		for _, o := range group.options {
			if o.positional {
				continue
			}
			short := ""
			if o.short != "" {
				short = "-" + o.short + ","
			}
			fmt.Fprintf(&out, "  %3s %-29s %s\n", short, "--"+o.name+" "+o.arg, o.help())
		}
	}
	return out.String()
}

// file returns the configuration file that the flag names, or else the default.
func (f *Flags) file() (path string, named bool) {
	for _, v := range f.given[fileOption.name] {
		path, named = v.text, true
	}
	return cmp.Or(path, DefaultFile), named
}
