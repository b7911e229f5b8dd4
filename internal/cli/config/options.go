package config

import (
	"fmt"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/app/credentials"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// option is a flag of run, and the key of the same name in the file.
type option struct {
	name, short string
	arg, usage  string // as --help shows them
	byDefault   string
	choices     []string // for completion and editors; set does the checking
	shape       shape
	separator   string // of pairs, between the key and the value
	fits        fit
	isPath      bool // relative to the file
	positional  bool // on the command line it is an argument, not a flag
	adds        bool // the flag adds to the file's values, where others replace them
	reproduces  bool // it bears on results, so a rerun needs it
	entrusts    bool // it gives a server a credential, a variable or a permission
	set         setter
}

// setter stores one value of an option.
type setter func(s *Settings, value string) error

type shape int

const (
	single  shape = iota
	number        // a single value that the file may give as an integer
	boolean       // a flag without a value
	list          // separated by commas, or repeated
	several       // repeated, since a value may hold a comma
	pairs         // repeated; a mapping in the file, where flags win key by key
)

// fit is the kind of target that an option is for.
type fit int

const (
	anyTarget fit = iota
	processes     // a command, or --start
	urls
)

type group struct {
	title   string
	options []option
}

// groups is the table of all options, as --help lists them.
var groups = []group{
	{"The server", []option{
		{name: "command", positional: true, shape: several, usage: "the command of a stdio server: a list of words, or one line",
			set: appendTo(func(s *Settings) *[]string { return &s.command }, verbatim)},
		{name: "url", positional: true, usage: "the URL of an HTTP server",
			set: assign(func(s *Settings) *string { return &s.url }, parseURL)},
		{name: "env", entrusts: true, short: "e", arg: "KEY=VALUE", shape: pairs, separator: "=", fits: processes, reproduces: true,
			usage: "set a variable in the server's environment",
			set:   appendTo(func(s *Settings) *[]string { return &s.env }, parseVariable)},
		{name: "cwd", arg: "DIR", isPath: true, fits: processes, reproduces: true, usage: "run the server in this folder",
			set: assign(func(s *Settings) *string { return &s.cwd }, parseFolder)},
		{name: "start", arg: "'COMMAND'", fits: urls, reproduces: true, usage: "launch the URL's server with this shell command, and stop it afterwards",
			set: assign(func(s *Settings) *string { return &s.Start }, filled)},
		{name: "servers", arg: "FILE", isPath: true, reproduces: true, usage: "judge the servers in a client's file, such as .mcp.json",
			set: assign(func(s *Settings) *string { return &s.clientFile }, filled)},
		{name: "server", arg: "NAME", shape: several, usage: "judge only this one of those servers",
			set: appendTo(func(s *Settings) *[]string { return &s.serverNames }, filled)},
	}},
	{"Credentials", []option{
		{name: "header", entrusts: true, short: "H", arg: "'Name: value'", shape: pairs, separator: ":", fits: urls, reproduces: true,
			usage: "send this header with each request", set: addHeader},
		{name: "ca-cert", arg: "FILE", isPath: true, fits: urls, reproduces: true, usage: "also trust the authorities in this PEM file",
			set: assign(func(s *Settings) *string { return &s.tls.Authorities }, filled)},
		{name: "client-cert", entrusts: true, arg: "FILE", isPath: true, fits: urls, reproduces: true, usage: "present the certificate in this PEM file",
			set: assign(func(s *Settings) *string { return &s.tls.Certificate }, filled)},
		{name: "client-key", entrusts: true, arg: "FILE", isPath: true, fits: urls, reproduces: true, usage: "the certificate's key, if it is in a file of its own",
			set: assign(func(s *Settings) *string { return &s.tls.Key }, filled)},
		{name: "insecure", entrusts: true, shape: boolean, fits: urls, reproduces: true, usage: "do not verify TLS certificates",
			set: assign(func(s *Settings) *bool { return &s.tls.Insecure }, parseBool)},
		{name: "login", entrusts: true, shape: boolean, fits: urls, reproduces: true, usage: "sign in through the browser, and judge each step",
			set: assign(func(s *Settings) *bool { return &s.OAuth.Login }, parseBool)},
		{name: "auth-server", entrusts: true, arg: "URL", shape: several, fits: urls, reproduces: true, usage: "allow this authorization server's origin to be contacted, and judge it",
			set: appendTo(func(s *Settings) *[]string { return &s.authServers }, parseURL)},
		{name: "reject-token", entrusts: true, arg: "TOKEN", shape: several, fits: urls, reproduces: true, usage: "the server has to refuse this token, which is expired or for another audience",
			set: appendTo(func(s *Settings) *[]string { return &s.rejectTokens }, parseToken)},
		{name: "oauth-token-url", entrusts: true, arg: "URL", fits: urls, reproduces: true, usage: "get a token here, with OAuth client credentials",
			set: assign(func(s *Settings) *string { return &s.OAuth.TokenURL }, parseURL)},
		{name: "oauth-client-id", entrusts: true, arg: "ID", fits: urls, reproduces: true, usage: "the OAuth client's id",
			set: assign(func(s *Settings) *string { return &s.OAuth.ClientID }, filled)},
		{name: "oauth-client-secret", entrusts: true, arg: "SECRET", fits: urls, reproduces: true, usage: "the OAuth client's secret", byDefault: "$" + secretVariable,
			set: assign(func(s *Settings) *string { return &s.OAuth.ClientSecret }, filled)},
		{name: "oauth-scope", entrusts: true, arg: "SCOPE,…", shape: list, fits: urls, reproduces: true, usage: "the scopes to ask for",
			set: appendTo(func(s *Settings) *[]string { return &s.OAuth.Scopes }, filled)},
		{name: "oauth-param", entrusts: true, arg: "KEY=VALUE", shape: pairs, separator: "=", fits: urls, reproduces: true,
			usage: "add a parameter to the token request, such as audience", set: addOAuthParam},
		{name: "oauth-client-metadata-url", entrusts: true, arg: "URL", fits: urls, reproduces: true, usage: "sign in with this client ID metadata document, where those are taken",
			set: assign(func(s *Settings) *string { return &s.OAuth.ClientDocument }, parseClientDocument)},
		{name: "oauth-redirect-url", entrusts: true, arg: "URL", fits: urls, reproduces: true, usage: "the loopback URL that the browser comes back to", byDefault: "a free port",
			set: assign(func(s *Settings) *string { return &s.OAuth.RedirectURL }, credentials.ParseRedirectURL)},
	}},
	{"What is judged", []option{
		{name: "revision", arg: "R,…", shape: list, choices: append(names(spec.Revisions()), allRevisions),
			usage: "the revisions to judge, or all", byDefault: "the server's newest of each era", set: addRevision},
		{name: "only", arg: "S,…", shape: list, usage: "judge only these ids, areas or globs",
			set: appendTo(func(s *Settings) *spec.Selectors { return &s.Options.Only }, filled)},
		{name: "skip", arg: "S,…", shape: list, usage: "leave out these ids, areas or globs",
			set: appendTo(func(s *Settings) *spec.Selectors { return &s.Options.Skip }, filled)},
		{name: "sample", arg: "N", shape: number, reproduces: true, byDefault: fmt.Sprint(harness.DefaultSample),
			usage: "how many listed resources, templates and prompts to try; 0 for none",
			set:   assign(func(s *Settings) *int { return &s.Options.Sample }, parseSample)},
		{name: "call-tools", entrusts: true, arg: "WHICH", choices: names(toolScopes), reproduces: true, byDefault: string(harness.NoTools),
			usage: "the tools that may be called: " + text.List(toolScopes, "or"),
			set:   assign(func(s *Settings) *harness.ToolScope { return &s.Options.Calls.Tools }, parseToolScope)},
		{name: "setup", entrusts: true, arg: "{…}", shape: several, reproduces: true, usage: "make this call first, and save values from its result for later arguments",
			set: appendTo(func(s *Settings) *[]reports.Call { return &s.Options.Calls.Setup }, parseSetup)},
		{name: "call", entrusts: true, arg: "NAME[={…}]", shape: several, reproduces: true, usage: "call this tool, with made-up arguments or this JSON object",
			set: appendTo(func(s *Settings) *[]harness.NamedCall { return &s.Options.Calls.Named }, parseCall)},
		{name: "never-call", arg: "GLOB,…", shape: list, adds: true, reproduces: true, usage: "never call the tools that match, whatever else allows it",
			set: appendTo(func(s *Settings) *[]string { return &s.Options.Calls.Never }, filled)},
		{name: "max-calls", arg: "N", shape: number, reproduces: true, usage: "the most calls of one tool in one revision", byDefault: fmt.Sprint(harness.DefaultMaxCalls),
			set: assign(func(s *Settings) *int { return &s.Options.Calls.Max }, atLeast(1))},
		{name: "scenario", arg: "FILE|DIR", shape: several, isPath: true, reproduces: true, usage: "also run these scripted scenarios",
			set: appendTo(func(s *Settings) *[]string { return &s.Scenarios }, filled)},
		{name: "schema", arg: "FILE", isPath: true, reproduces: true, usage: "also validate every message against this draft's schema.json",
			set: assign(func(s *Settings) *string { return &s.Schema }, filled)},
	}},
	{"The verdict", []option{
		{name: "fail-on", arg: "X,…", shape: list, reproduces: true, byDefault: string(spec.Must),
			usage: "what fails the run: must, should, advice, or ids, areas and globs", set: addFailOn},
		{name: "require", arg: "S,…", shape: list, usage: "fail where these ids, areas or globs are skipped or untested",
			set: appendTo(func(s *Settings) *spec.Selectors { return &s.Options.Gate.Require }, filled)},
		{name: "require-tools", arg: "GLOB,…", shape: list, reproduces: true, usage: "fail unless each tool that matches succeeds, and never crashes",
			set: appendTo(func(s *Settings) *[]string { return &s.Options.Calls.Required }, filled)},
		{name: "baseline", arg: "FILE", isPath: true, usage: "excuse the known failures in this file",
			set: assign(func(s *Settings) *string { return &s.Baseline }, filled)},
		{name: "update-baseline", shape: boolean, usage: "write this run's failures to the baseline",
			set: assign(func(s *Settings) *bool { return &s.UpdateBaseline }, parseBool)},
		{name: "contract", arg: "FILE", isPath: true, reproduces: true, usage: "fail on a change that breaks callers of the surface recorded in this file",
			set: assign(func(s *Settings) *string { return &s.Contract }, filled)},
		{name: "update-contract", shape: boolean, usage: "write the server's present surface to the contract",
			set: assign(func(s *Settings) *bool { return &s.UpdateContract }, parseBool)},
	}},
	{"Output", []option{
		{name: "format", arg: "F", choices: names(reports.Formats()), byDefault: string(reports.Text),
			usage: "standard output's format: " + text.List(reports.Formats(), "or"),
			set:   assign(func(s *Settings) *reports.Format { return &s.Format }, reports.ParseFormat)},
		{name: "report", arg: "F=PATH", shape: pairs, separator: "=", isPath: true, usage: "also write a report in this format to this file",
			set: appendTo(func(s *Settings) *[]ReportFile { return &s.Reports }, parseReport)},
		{name: "trace", arg: "FILE", isPath: true, usage: "save all transcripts as JSON Lines",
			set: assign(func(s *Settings) *string { return &s.Trace }, filled)},
		{name: "verbose", short: "v", shape: boolean, usage: "list every result, not only the findings",
			set: assign(func(s *Settings) *bool { return &s.Verbose }, parseBool)},
	}},
	{"Limits", []option{
		{name: "timeout", arg: "TIME", reproduces: true, usage: "how long one answer may take", byDefault: harness.DefaultTimeout.String(),
			set: assign(func(s *Settings) *time.Duration { return &s.Options.Timeout }, parseDuration)},
		{name: "startup-timeout", arg: "TIME", reproduces: true, usage: "how long the first answer of each launch may take", byDefault: harness.DefaultStartupTimeout.String(),
			set: assign(func(s *Settings) *time.Duration { return &s.Options.StartupTimeout }, parseDuration)},
		{name: "deadline", arg: "TIME", reproduces: true, usage: "how long the whole run may take", byDefault: fmt.Sprint(harness.DefaultDeadline.Minutes(), "m"),
			set: assign(func(s *Settings) *time.Duration { return &s.Options.Deadline }, parseDuration)},
		{name: "jobs", arg: "N", shape: number, reproduces: true, usage: "connections at once", byDefault: "up to 24, by target",
			set: assign(func(s *Settings) *int { return &s.Options.Jobs }, atLeast(1))},
		{name: "max-message-size", arg: "SIZE", shape: number, reproduces: true, usage: "the largest message to read",
			byDefault: fmt.Sprint(harness.DefaultMaxMessageSize>>20, "MiB"),
			set:       assign(func(s *Settings) *int { return &s.Options.MaxMessageSize }, parseSize)},
		{name: "max-pages", arg: "N", shape: number, reproduces: true, usage: "the most pages of one list to read", byDefault: fmt.Sprint(harness.DefaultMaxPages),
			set: assign(func(s *Settings) *int { return &s.Options.MaxPages }, atLeast(1))},
	}},
}

// options yields every option, in the table's order.
func options(yield func(*option) bool) {
	for _, group := range groups {
		for i := range group.options {
			if !yield(&group.options[i]) {
				return
			}
		}
	}
}

func (o *option) repeats() bool { return o.shape >= list }

func assign[T any](field func(*Settings) *T, parse func(string) (T, error)) setter {
	return func(s *Settings, value string) (err error) {
		*field(s), err = parse(value)
		return err
	}
}

func appendTo[S ~[]T, T any](field func(*Settings) *S, parse func(string) (T, error)) setter {
	return func(s *Settings, value string) error {
		item, err := parse(value)
		*field(s) = append(*field(s), item)
		return err
	}
}

func names[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}
