// Command timesheet is a time tracker with projects and invoices, served over stdio. BUG=<name> turns on one planted bug.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var bug = os.Getenv("BUG")

type Project struct {
	ID          string            `json:"id"`
	Name        string            `json:"name"`
	RateCents   int               `json:"rate_cents"`
	BudgetHours int               `json:"budget_hours,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
}

type Entry struct {
	ID        string `json:"id"`
	ProjectID string `json:"project_id"`
	Date      string `json:"date"`
	Minutes   int    `json:"minutes"`
	Note      string `json:"note,omitempty"`
	InvoiceID string `json:"invoice_id,omitempty"`
}

type Invoice struct {
	ID         string   `json:"id"`
	Number     string   `json:"number"`
	ProjectID  string   `json:"project_id"`
	Status     string   `json:"status"`
	TotalCents int      `json:"total_cents"`
	EntryIDs   []string `json:"entry_ids"`
}

type Timer struct {
	ProjectID string `json:"project_id"`
	StartedAt string `json:"started_at"`
	start     time.Time
}

type projectRef struct {
	ProjectID string `json:"project_id" jsonschema:"project id, from create_project or list_projects"`
}
type invoiceRef struct {
	InvoiceID string `json:"invoice_id" jsonschema:"invoice id, from create_invoice"`
}
type deleted struct {
	Deleted string `json:"deleted"`
}

var (
	mu       sync.Mutex // guards everything below
	projects []*Project
	entries  []*Entry
	invoices []*Invoice
	running  *Timer
	counters = map[string]int{}
)

func nextID(kind string) string {
	counters[kind]++
	return fmt.Sprintf("%s_%d", kind, counters[kind])
}

func findProject(id string) (*Project, error) {
	for _, p := range projects {
		if p.ID == id {
			return p, nil
		}
	}
	return nil, fmt.Errorf("no project with id %q", id)
}

func findInvoice(id string) (*Invoice, error) {
	for _, v := range invoices {
		if v.ID == id {
			return v, nil
		}
	}
	return nil, fmt.Errorf("no invoice with id %q", id)
}

func addEntry(project, date string, minutes int, note string) Entry {
	e := &Entry{ID: nextID("ent"), ProjectID: project, Date: date, Minutes: minutes, Note: note}
	entries = append(entries, e)
	return *e
}

func releaseEntries(invoice string) {
	if bug == "void_deadlock" {
		mu.Lock()
		defer mu.Unlock()
	}
	for _, e := range entries {
		if e.InvoiceID == invoice {
			e.InvoiceID = ""
		}
	}
}

func today() string { return time.Now().UTC().Format(time.DateOnly) }

// schema infers T's schema and applies the constraints that struct tags cannot express.
func schema[T any]() *jsonschema.Schema {
	s, err := jsonschema.For[T](nil)
	if err != nil {
		log.Fatal(err)
	}
	ranges := map[string][2]float64{"rate_cents": {0, 1e7}, "budget_hours": {0, 1e5}, "minutes": {1, 1440}, "limit": {1, 100}, "offset": {0, 1e6}}
	for name, p := range s.Properties {
		if r, ok := ranges[name]; ok {
			p.Minimum, p.Maximum = &r[0], &r[1]
		}
		switch name {
		case "name":
			p.MinLength, p.MaxLength = new(1), new(100)
		case "note":
			p.MaxLength = new(500)
		case "date":
			p.Format = "date"
		case "status":
			p.Enum = []any{"draft", "sent", "paid", "void"}
		case "entries", "projects":
			p.Type, p.Types = "array", nil
		}
	}
	return s
}

type linker interface{ link() mcp.Content }

func (v Invoice) link() mcp.Content {
	key := v.ID
	if bug == "link_by_number" {
		key = v.Number
	}
	return &mcp.ResourceLink{URI: "tracker://invoices/" + key, Name: v.Number, MIMEType: "text/plain"}
}

// tool registers a handler that runs under mu.
func tool[In, Out any](s *mcp.Server, name, description string, a *mcp.ToolAnnotations, h func(In) (Out, error)) {
	t := &mcp.Tool{Name: name, Description: description, Annotations: a, InputSchema: schema[In](), OutputSchema: schema[Out]()}
	mcp.AddTool(s, t, func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
		mu.Lock()
		defer mu.Unlock()
		out, err := h(in)
		if l, ok := any(out).(linker); ok && err == nil {
			text, _ := json.Marshal(out)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}, l.link()}}, out, nil
		}
		return nil, out, err
	})
}

func main() {
	projects = []*Project{
		{ID: nextID("prj"), Name: "Website redesign", RateCents: 9500, BudgetHours: 80, Labels: map[string]string{"client": "Acme"}},
		{ID: nextID("prj"), Name: "Mobile app", RateCents: 11000, BudgetHours: 200, Labels: map[string]string{"client": "Globex"}},
	}
	addEntry("prj_1", "2026-03-02", 120, "Wireframes")
	addEntry("prj_1", "2026-03-03", 90, "Client review")
	addEntry("prj_2", "2026-03-03", 240, "Login screen")

	s := mcp.NewServer(&mcp.Implementation{Name: "time-tracker", Version: "2.1.0"}, nil)
	read := &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	add := &mcp.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)}
	change := &mcp.ToolAnnotations{DestructiveHint: new(true), IdempotentHint: true, OpenWorldHint: new(false)}

	tool(s, "create_project", "Create a project to track time against.", add, func(in struct {
		Name        string            `json:"name"`
		RateCents   int               `json:"rate_cents" jsonschema:"hourly rate in cents"`
		BudgetHours int               `json:"budget_hours,omitempty"`
		Labels      map[string]string `json:"labels,omitempty"`
	}) (Project, error) {
		p := &Project{nextID("prj"), in.Name, in.RateCents, in.BudgetHours, in.Labels}
		projects = append(projects, p)
		return *p, nil
	})

	type projectList struct {
		Projects []Project `json:"projects"`
	}
	tool(s, "list_projects", "List projects, optionally those whose name contains query.", read, func(in struct {
		Query string `json:"query,omitempty"`
	}) (out projectList, _ error) {
		if bug != "null_list" {
			out.Projects = []Project{}
		}
		for _, p := range projects {
			if strings.Contains(strings.ToLower(p.Name), strings.ToLower(in.Query)) {
				out.Projects = append(out.Projects, *p)
			}
		}
		return out, nil
	})

	type projectDetail struct {
		Project       Project  `json:"project"`
		LoggedMinutes int      `json:"logged_minutes"`
		BudgetUsed    *float64 `json:"budget_used,omitempty" jsonschema:"share of the budget used"`
	}
	tool(s, "get_project", "Get a project with its logged time and budget use.", read, func(in projectRef) (out projectDetail, _ error) {
		p, err := findProject(in.ProjectID)
		if err != nil {
			return out, err
		}
		out.Project = *p
		for _, e := range entries {
			if e.ProjectID == p.ID {
				out.LoggedMinutes += e.Minutes
			}
		}
		if p.BudgetHours > 0 || bug == "budget_nan" {
			out.BudgetUsed = new(float64(out.LoggedMinutes) / float64(p.BudgetHours*60))
		}
		return out, nil
	})

	tool(s, "update_project", "Change a project. Labels are merged into the existing ones.", change, func(in struct {
		projectRef
		Name      string            `json:"name,omitempty"`
		RateCents *int              `json:"rate_cents,omitempty" jsonschema:"hourly rate in cents"`
		Labels    map[string]string `json:"labels,omitempty"`
	}) (Project, error) {
		p, err := findProject(in.ProjectID)
		if err != nil {
			return Project{}, err
		}
		if in.Name != "" {
			p.Name = in.Name
		}
		if in.RateCents != nil {
			p.RateCents = *in.RateCents
		}
		// Earlier replies may still be encoding the old map, so change a copy.
		labels := maps.Clone(p.Labels)
		if labels == nil && bug != "nil_labels" {
			labels = map[string]string{}
		}
		maps.Copy(labels, in.Labels)
		p.Labels = labels
		return *p, nil
	})

	tool(s, "delete_project", "Delete a project and its time entries. Its invoices are kept.", change, func(in projectRef) (deleted, error) {
		p, err := findProject(in.ProjectID)
		if err != nil {
			return deleted{}, err
		}
		if running != nil && running.ProjectID == p.ID {
			return deleted{}, errors.New("stop this project's timer first")
		}
		projects = slices.DeleteFunc(projects, func(q *Project) bool { return q == p })
		entries = slices.DeleteFunc(entries, func(e *Entry) bool { return e.ProjectID == p.ID })
		return deleted{p.ID}, nil
	})

	tool(s, "log_time", "Record time worked on a project.", add, func(in struct {
		projectRef
		Minutes int    `json:"minutes"`
		Date    string `json:"date,omitempty" jsonschema:"YYYY-MM-DD; defaults to today"`
		Note    string `json:"note,omitempty"`
	}) (Entry, error) {
		if _, err := findProject(in.ProjectID); err != nil {
			return Entry{}, err
		}
		if in.Date == "" {
			in.Date = today()
		} else if _, err := time.Parse(time.DateOnly, in.Date); err != nil {
			return Entry{}, errors.New("date must be a real date in the form YYYY-MM-DD")
		}
		if bug == "printf_warning" && in.Minutes > 8*60 {
			fmt.Printf("warning: long entry of %d minutes\n", in.Minutes)
		}
		return addEntry(in.ProjectID, in.Date, in.Minutes, in.Note), nil
	})

	type entryPage struct {
		Entries []Entry `json:"entries"`
		Total   int     `json:"total"`
	}
	tool(s, "list_entries", "List time entries, oldest first, for one project or all.", read, func(in struct {
		ProjectID string `json:"project_id,omitempty"`
		Limit     int    `json:"limit,omitempty" jsonschema:"defaults to 20"`
		Offset    int    `json:"offset,omitempty"`
	}) (entryPage, error) {
		if in.ProjectID != "" {
			if _, err := findProject(in.ProjectID); err != nil {
				return entryPage{}, err
			}
		}
		rows := []Entry{}
		for _, e := range entries {
			if in.ProjectID == "" || e.ProjectID == in.ProjectID {
				rows = append(rows, *e)
			}
		}
		start := in.Offset
		if bug != "offset_past_end" {
			start = min(start, len(rows))
		}
		return entryPage{rows[start:min(start+cmp.Or(in.Limit, 20), len(rows))], len(rows)}, nil
	})

	tool(s, "delete_entry", "Delete a time entry that has not been invoiced.", change, func(in struct {
		EntryID string `json:"entry_id" jsonschema:"entry id, from log_time or list_entries"`
	}) (deleted, error) {
		i := slices.IndexFunc(entries, func(e *Entry) bool { return e.ID == in.EntryID })
		if i < 0 {
			return deleted{}, fmt.Errorf("no entry with id %q", in.EntryID)
		}
		if id := entries[i].InvoiceID; id != "" {
			return deleted{}, fmt.Errorf("this entry is on invoice %s; void that first", id)
		}
		entries = slices.Delete(entries, i, i+1)
		return deleted{in.EntryID}, nil
	})

	tool(s, "start_timer", "Start the timer on a project. Only one runs at a time.", add, func(in projectRef) (Timer, error) {
		if _, err := findProject(in.ProjectID); err != nil {
			return Timer{}, err
		}
		if running != nil {
			return Timer{}, fmt.Errorf("a timer is already running on %s", running.ProjectID)
		}
		now := time.Now()
		running = &Timer{in.ProjectID, now.UTC().Format(time.RFC3339), now}
		return *running, nil
	})

	tool(s, "stop_timer", "Stop the timer and log its time, rounded up to a minute.", add, func(in struct {
		Note string `json:"note,omitempty"`
	}) (Entry, error) {
		if running == nil {
			return Entry{}, errors.New("no timer is running")
		}
		minutes := int(time.Since(running.start).Minutes())
		if bug != "zero_minutes" {
			minutes++
		}
		e := addEntry(running.ProjectID, today(), min(minutes, 1440), in.Note)
		running = nil
		return e, nil
	})

	tool(s, "create_invoice", "Draft an invoice for a project's uninvoiced time.", add, func(in projectRef) (Invoice, error) {
		p, err := findProject(in.ProjectID)
		if err != nil {
			return Invoice{}, err
		}
		open := slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return e.ProjectID != p.ID || e.InvoiceID != "" })
		if len(open) == 0 {
			return Invoice{}, errors.New("this project has no uninvoiced time")
		}
		v := &Invoice{ID: nextID("inv"), Number: fmt.Sprintf("INV-%04d", len(invoices)+1), ProjectID: p.ID, Status: "draft"}
		for _, e := range open {
			e.InvoiceID = v.ID
			v.EntryIDs = append(v.EntryIDs, e.ID)
			v.TotalCents += e.Minutes * p.RateCents / 60
		}
		invoices = append(invoices, v)
		return *v, nil
	})

	tool(s, "get_invoice", "Get an invoice.", read, func(in invoiceRef) (Invoice, error) {
		v, err := findInvoice(in.InvoiceID)
		if err != nil {
			return Invoice{}, err
		}
		return *v, nil
	})

	tool(s, "set_invoice_status", "Change an invoice's status. Voiding frees its time to be invoiced again; paid and void are final.", change, func(in struct {
		invoiceRef
		Status string `json:"status"`
	}) (Invoice, error) {
		v, err := findInvoice(in.InvoiceID)
		if err != nil {
			return Invoice{}, err
		}
		if (v.Status == "paid" || v.Status == "void") && in.Status != v.Status {
			return Invoice{}, fmt.Errorf("this invoice is already %s", v.Status)
		}
		if in.Status == "void" {
			releaseEntries(v.ID)
		}
		v.Status = in.Status
		return *v, nil
	})

	s.AddResourceTemplate(&mcp.ResourceTemplate{Name: "invoice", URITemplate: "tracker://invoices/{invoice_id}", Description: "A printable invoice", MIMEType: "text/plain"},
		func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			mu.Lock()
			defer mu.Unlock()
			uri := req.Params.URI
			v, err := findInvoice(strings.TrimPrefix(uri, "tracker://invoices/"))
			if err != nil {
				return nil, mcp.ResourceNotFoundError(uri)
			}
			name := "(deleted project)"
			if p, err := findProject(v.ProjectID); err == nil || bug == "orphan_invoice" {
				name = p.Name
			}
			text := fmt.Sprintf("%s (%s)\n%s\nTotal: %.2f\n", v.Number, v.Status, name, float64(v.TotalCents)/100)
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: uri, MIMEType: "text/plain", Text: text}}}, nil
		})

	s.AddResource(&mcp.Resource{Name: "timer", URI: "tracker://timer", Description: "The running timer, if any", MIMEType: "application/json"},
		func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			mu.Lock()
			defer mu.Unlock()
			text, err := json.Marshal(map[string]any{"running": running})
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, MIMEType: "application/json", Text: string(text)}}}, err
		})

	s.AddPrompt(&mcp.Prompt{Name: "weekly_summary", Description: "Summarise the week's work.", Arguments: []*mcp.PromptArgument{{Name: "audience", Description: "Who will read it"}}},
		func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			messages := []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "Use list_entries to summarise this week's work by project."}}}
			if audience := req.Params.Arguments["audience"]; audience != "" {
				role := mcp.Role("user")
				if bug == "system_role" {
					role = "system"
				}
				messages = slices.Insert(messages, 0, &mcp.PromptMessage{Role: role, Content: &mcp.TextContent{Text: "You are writing for " + audience + "."}})
			}
			return &mcp.GetPromptResult{Messages: messages}, nil
		})

	if err := s.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Print(err)
	}
}
