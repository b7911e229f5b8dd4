// Command shop serves a small shop's inventory and orders from memory.
// BUG=<name> turns on one planted bug.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func bug(name string) bool { return os.Getenv("BUG") == name }

type Product struct {
	SKU        string            `json:"sku"`
	CategoryID int               `json:"category_id"`
	Name       string            `json:"name"`
	PriceCents int               `json:"price_cents"`
	Stock      int               `json:"stock"`
	Attributes map[string]string `json:"attributes,omitempty"`
}

type Line struct {
	SKU      string `json:"sku"`
	Quantity int    `json:"quantity"`
}

type Address struct {
	Street  string `json:"street"`
	City    string `json:"city"`
	Country string `json:"country" jsonschema:"ISO 3166-1 alpha-2 code"`
}

type Order struct {
	ID         string    `json:"id"`
	Customer   string    `json:"customer"`
	Status     string    `json:"status"`
	Items      []Line    `json:"items"`
	ShipTo     *Address  `json:"ship_to,omitempty"`
	TotalCents int       `json:"total_cents"`
	PlacedAt   time.Time `json:"placed_at"`
}

var (
	mu         sync.Mutex                        // guards everything below; the SDK runs handlers concurrently
	categories = []string{"Coffee", "Equipment"} // a category's id is its index plus one
	products   = map[string]*Product{
		"SKU-1001": {"SKU-1001", 1, "House blend 250 g", 950, 40, map[string]string{"roast": "medium"}},
		"SKU-1002": {"SKU-1002", 1, "Kenya AA 250 g", 1400, 12, map[string]string{"roast": "light"}},
		"SKU-1003": {"SKU-1003", 2, "Hand grinder", 5900, 8, map[string]string{"burr": "steel"}},
	}
	opened = time.Date(2025, 3, 1, 9, 0, 0, 0, time.UTC)
	orders = []*Order{
		{"ord_1", "noor@example.com", "shipped", []Line{{"SKU-1001", 2}}, &Address{"Kade 4", "Utrecht", "NL"}, 1900, opened},
		{"ord_2", "tom@example.com", "pending", []Line{{"SKU-1003", 1}}, &Address{"9 Mill Lane", "Leeds", "GB"}, 5900, opened.Add(time.Hour)},
	}
	lastSKU       = 1003
	progressToken any
)

// constrain adds what struct tags cannot say. A property name means the same thing in every tool.
func constrain(s *jsonschema.Schema) *jsonschema.Schema {
	bounds := map[string][2]float64{"category_id": {1, 1e6}, "price_cents": {0, 1e7}, "initial_stock": {0, 1e5}, "delta": {-1e4, 1e4}, "quantity": {1, 999}, "page": {1, 1e4}, "per_page": {1, 100}}
	if bug("split-line-oversell") {
		bounds["stock"] = [2]float64{0, 1e12}
	}
	for name, p := range s.Properties {
		if b, ok := bounds[name]; ok {
			p.Minimum, p.Maximum = &b[0], &b[1]
		}
		switch name {
		case "name", "customer":
			p.MinLength, p.MaxLength = new(1), new(100)
		case "country":
			p.Pattern = "^[A-Z]{2}$"
		case "from", "to":
			p.Format = "date"
		case "items":
			p.MinItems, p.MaxItems = new(1), new(20)
		case "status":
			p.Enum = []any{"pending", "paid", "shipped", "cancelled", "refunded"}
		case "action":
			p.Enum = []any{"pay", "ship", "cancel"}
		}
		constrain(p)
	}
	if s.Items != nil {
		constrain(s.Items)
	}
	return s
}

func schemaOf[T any]() *jsonschema.Schema {
	s, err := jsonschema.For[T](nil)
	if err != nil {
		log.Fatal(err)
	}
	return constrain(s)
}

var (
	server  = mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "v0.9.1"}, &mcp.ServerOptions{CompletionHandler: complete})
	reads   = &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	adds    = &mcp.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)}
	changes = &mcp.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(false)}
)

// tool registers f to run under the lock. A string result is sent as text, anything else as structured content.
// The SDK encodes results after the lock is released, so f must not return anything that is later changed in place.
func tool[In, Out any](name, doc string, hints *mcp.ToolAnnotations, f func(context.Context, *mcp.CallToolRequest, In) (Out, error)) {
	t := &mcp.Tool{Name: name, Description: doc, Annotations: hints, InputSchema: schemaOf[In]()}
	if _, isText := any(*new(Out)).(string); !isText {
		t.OutputSchema = schemaOf[Out]()
	}
	mcp.AddTool(server, t, func(ctx context.Context, req *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		mu.Lock()
		defer mu.Unlock()
		out, err := f(ctx, req, in)
		if text, ok := any(out).(string); ok && err == nil {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
		}
		return nil, out, err
	})
}

func catalog() []Product {
	all := []Product{}
	for _, sku := range slices.Sorted(maps.Keys(products)) {
		all = append(all, *products[sku])
	}
	return all
}

func findOrder(id string) *Order {
	if i := slices.IndexFunc(orders, func(o *Order) bool { return o.ID == id }); i >= 0 {
		return orders[i]
	}
	return nil
}

func restock(l Line) {
	mu.Lock()
	defer mu.Unlock()
	products[l.SKU].Stock += l.Quantity
}

func toJSON(v any) string {
	b, _ := json.Marshal(v) // only strings, integers and times get here
	return string(b)
}

func inventoryTools() {
	tool("category_create", "Creates a product category.", adds, func(_ context.Context, _ *mcp.CallToolRequest, in struct {
		Name string `json:"name"`
	}) (string, error) {
		if slices.Contains(categories, in.Name) {
			return "", fmt.Errorf("category %q already exists", in.Name)
		}
		categories = append(categories, in.Name)
		return fmt.Sprintf("created category %d (%s)", len(categories), in.Name), nil
	})
	tool("category_list", "Lists the categories as JSON.", reads, func(context.Context, *mcp.CallToolRequest, struct{}) (string, error) {
		var list []map[string]any
		for i, name := range categories {
			list = append(list, map[string]any{"id": i + 1, "name": name})
		}
		return toJSON(list), nil
	})
	tool("product_create", "Adds a product to a category and assigns its SKU.", adds, func(_ context.Context, _ *mcp.CallToolRequest, in struct {
		CategoryID int               `json:"category_id"`
		Name       string            `json:"name"`
		PriceCents int               `json:"price_cents" jsonschema:"unit price in euro cents"`
		Stock      int               `json:"initial_stock,omitempty"`
		Attributes map[string]string `json:"attributes,omitempty" jsonschema:"free-form details such as colour or size"`
	}) (Product, error) {
		if i := in.CategoryID - 1; bug("next-category") && i <= len(categories) {
			log.Printf("new product in %s", categories[i])
		}
		if in.CategoryID > len(categories) {
			return Product{}, fmt.Errorf("category %d not found", in.CategoryID)
		}
		lastSKU++
		p := &Product{fmt.Sprintf("SKU-%d", lastSKU), in.CategoryID, in.Name, in.PriceCents, in.Stock, in.Attributes}
		products[p.SKU] = p
		return *p, nil
	})
	type productPage struct {
		Products []Product `json:"products"`
		Total    int       `json:"total"`
	}
	tool("product_list", "Lists or searches products, in SKU order.", reads, func(_ context.Context, _ *mcp.CallToolRequest, in struct {
		Query      string `json:"q,omitempty" jsonschema:"substring of the product name"`
		CategoryID int    `json:"category_id,omitempty"`
		InStock    bool   `json:"in_stock,omitempty"`
		Page       int    `json:"page,omitempty" jsonschema:"1-based page number"`
		PerPage    int    `json:"per_page,omitempty" jsonschema:"defaults to 20"`
	}) (productPage, error) {
		if bug("blank-query") && in.Query != "" {
			in.Query = strings.Fields(in.Query)[0]
		}
		found := slices.DeleteFunc(catalog(), func(p Product) bool {
			return in.CategoryID != 0 && p.CategoryID != in.CategoryID || in.InStock && p.Stock == 0 || !strings.Contains(strings.ToLower(p.Name), strings.ToLower(in.Query))
		})
		size := cmp.Or(in.PerPage, 20)
		start := (cmp.Or(in.Page, 1) - 1) * size
		start = min(start, len(found))
		return productPage{found[start:min(start+size, len(found))], len(found)}, nil
	})
	tool("product_update", "Changes a product. Attributes are merged into the existing ones.", changes, func(_ context.Context, _ *mcp.CallToolRequest, in struct {
		SKU        string            `json:"sku"`
		Name       string            `json:"name,omitempty"`
		PriceCents *int              `json:"price_cents,omitempty"`
		Attributes map[string]string `json:"attributes,omitempty"`
	}) (Product, error) {
		p := products[in.SKU]
		if p == nil {
			return Product{}, fmt.Errorf("product %q not found", in.SKU)
		}
		if bug("reprice-free-product") && in.PriceCents != nil && *in.PriceCents != p.PriceCents {
			log.Printf("price of %s changes by %d%%", p.SKU, 100*(*in.PriceCents-p.PriceCents)/p.PriceCents)
		}
		p.Name, p.PriceCents = cmp.Or(in.Name, p.Name), *cmp.Or(in.PriceCents, &p.PriceCents)
		merged := maps.Clone(p.Attributes)
		if merged == nil {
			merged = map[string]string{}
		}
		maps.Copy(merged, in.Attributes)
		p.Attributes = merged
		return *p, nil
	})
	tool("product_delete", "Removes a product from the catalog. Products on open orders cannot be removed.", changes, func(_ context.Context, _ *mcp.CallToolRequest, in struct {
		SKU string `json:"sku"`
	}) (string, error) {
		if products[in.SKU] == nil {
			return "", fmt.Errorf("product %q not found", in.SKU)
		}
		for _, o := range orders {
			if (o.Status == "pending" || o.Status == "paid") && slices.ContainsFunc(o.Items, func(l Line) bool { return l.SKU == in.SKU }) {
				if bug("audit-on-stdout") {
					slog.New(slog.NewJSONHandler(os.Stdout, nil)).Warn("delete refused", "sku", in.SKU, "order", o.ID)
				}
				return "", fmt.Errorf("%s is on open order %s", in.SKU, o.ID)
			}
		}
		delete(products, in.SKU)
		return "deleted " + in.SKU, nil
	})
	tool("stock_adjust", "Records a delivery (positive delta) or a write-off (negative delta).", changes, func(_ context.Context, _ *mcp.CallToolRequest, in struct {
		SKU   string `json:"sku"`
		Delta int    `json:"delta"`
	}) (Product, error) {
		p := products[in.SKU]
		if p == nil {
			return Product{}, fmt.Errorf("product %q not found", in.SKU)
		}
		if p.Stock+in.Delta < 0 {
			return Product{}, fmt.Errorf("only %d of %s in stock", p.Stock, p.SKU)
		}
		if p.Stock += in.Delta; p.Stock == 0 {
			log.Printf("warning: %s is sold out", p.SKU)
		}
		return *p, nil
	})
	tool("stock_report", "Prints a stocktaking sheet for the whole catalog. Reports progress.", reads, func(ctx context.Context, req *mcp.CallToolRequest, _ struct{}) (string, error) {
		progressToken = req.Params.GetProgressToken()
		if bug("numeric-token") && progressToken != nil {
			log.Println("stock report for " + progressToken.(string))
		}
		sheet, all := "Stock on hand\n", catalog()
		for i, p := range all {
			if bug("overlapping-reports") {
				// Let other calls in between the lines of a long report.
				mu.Unlock()
				time.Sleep(10 * time.Millisecond)
				mu.Lock()
			}
			dots := max(40-utf8.RuneCountInString(p.Name), 0)
			sheet += fmt.Sprintf("%s %s%s %d\n", p.SKU, p.Name, strings.Repeat(".", dots), p.Stock)
			if progressToken != nil {
				// Progress is advisory, so a failure to send it does not fail the report.
				_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: progressToken, Progress: float64(i + 1), Total: float64(len(all))})
			}
		}
		return sheet, nil
	})
}

func orderTools() {
	tool("order_place", "Places an order and reserves its stock.", adds, func(_ context.Context, _ *mcp.CallToolRequest, in struct {
		Customer string   `json:"customer" jsonschema:"customer's email address"`
		Items    []Line   `json:"items"`
		ShipTo   *Address `json:"ship_to,omitempty" jsonschema:"omit for in-store pickup"`
	}) (Order, error) {
		if bug("null-items") {
			log.Printf("order from %s, starting with %s", in.Customer, in.Items[0].SKU)
		}
		if len(in.Items) == 0 {
			return Order{}, fmt.Errorf("an order needs at least one item")
		}
		wanted, total := map[string]int{}, 0 // summed per SKU, as one may be on several lines
		for _, l := range in.Items {
			p := products[l.SKU]
			if p == nil {
				return Order{}, fmt.Errorf("product %q not found", l.SKU)
			}
			wanted[l.SKU] += l.Quantity
			need := wanted[l.SKU]
			if bug("split-line-oversell") {
				need = l.Quantity
			}
			if need > p.Stock {
				return Order{}, fmt.Errorf("only %d of %s in stock", p.Stock, p.SKU)
			}
			total += l.Quantity * p.PriceCents
		}
		for sku, n := range wanted {
			products[sku].Stock -= n
		}
		o := &Order{fmt.Sprintf("ord_%d", len(orders)+1), in.Customer, "pending", in.Items, in.ShipTo, total, opened.Add(time.Duration(len(orders)) * time.Hour)}
		orders = append(orders, o)
		return *o, nil
	})
	type orderRef struct {
		OrderID string `json:"order_id"`
	}
	tool("order_get", "Returns one order.", reads, func(_ context.Context, _ *mcp.CallToolRequest, in orderRef) (Order, error) {
		if o := findOrder(in.OrderID); o != nil {
			return *o, nil
		}
		return Order{}, fmt.Errorf("order %q not found", in.OrderID)
	})
	type orderList struct {
		Orders []Order `json:"orders"`
	}
	tool("order_list", "Lists orders, oldest first.", reads, func(_ context.Context, _ *mcp.CallToolRequest, in struct {
		Status   string `json:"status,omitempty"`
		Customer string `json:"customer,omitempty"`
	}) (orderList, error) {
		out := orderList{[]Order{}}
		for _, o := range orders {
			if cmp.Or(in.Status, o.Status) == o.Status && cmp.Or(in.Customer, o.Customer) == o.Customer {
				out.Orders = append(out.Orders, *o)
			}
		}
		return out, nil
	})
	tool("order_advance", "Pays, ships or cancels an order. Only paid orders ship; cancelling a paid order refunds it.", changes, func(_ context.Context, _ *mcp.CallToolRequest, in struct {
		orderRef
		Action string `json:"action"`
	}) (Order, error) {
		o := findOrder(in.OrderID)
		if o == nil {
			return Order{}, fmt.Errorf("order %q not found", in.OrderID)
		}
		next := map[string]string{"pending pay": "paid", "pending cancel": "cancelled", "paid ship": "shipped", "paid cancel": "refunded"}[o.Status+" "+in.Action]
		if next == "" {
			return Order{}, fmt.Errorf("cannot %s an order that is %s", in.Action, o.Status)
		}
		if in.Action == "ship" && o.ShipTo != nil {
			log.Printf("shipping label for %s to %s", o.ID, o.ShipTo.Country)
		}
		if in.Action == "cancel" {
			for _, l := range o.Items {
				if bug("refund-deadlock") && next == "refunded" {
					restock(l)
					continue
				}
				products[l.SKU].Stock += l.Quantity // product_delete spares products on open orders
			}
		}
		o.Status = next
		return *o, nil
	})
	type summary struct {
		Orders       int     `json:"orders"`
		RevenueCents int     `json:"revenue_cents"`
		AverageCents float64 `json:"average_cents"`
	}
	tool("sales_summary", "Totals the paid and shipped orders placed in a date range (UTC, inclusive).", reads, func(_ context.Context, _ *mcp.CallToolRequest, in struct {
		From string `json:"from,omitempty"`
		To   string `json:"to,omitempty"`
	}) (s summary, _ error) {
		from, errFrom := time.Parse(time.DateOnly, cmp.Or(in.From, "0001-01-01"))
		to, errTo := time.Parse(time.DateOnly, cmp.Or(in.To, "9999-12-31"))
		if errFrom != nil || errTo != nil || to.Before(from) {
			return s, fmt.Errorf("from and to must be YYYY-MM-DD dates, in that order")
		}
		for _, o := range orders {
			if (o.Status == "paid" || o.Status == "shipped") && !o.PlacedAt.Before(from) && o.PlacedAt.Before(to.AddDate(0, 0, 1)) {
				s.Orders, s.RevenueCents = s.Orders+1, s.RevenueCents+o.TotalCents
			}
		}
		if s.Orders > 0 {
			s.AverageCents = float64(s.RevenueCents) / float64(s.Orders)
		}
		return s, nil
	})
}

// resource adapts a function that returns "" for a URI that names nothing.
func resource(read func(uri string) string) mcp.ResourceHandler {
	return func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		mu.Lock()
		defer mu.Unlock()
		if text := read(req.Params.URI); text != "" {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: text}}}, nil
		}
		return nil, mcp.ResourceNotFoundError(req.Params.URI)
	}
}

func receipt(uri string) string {
	o := findOrder(strings.TrimPrefix(uri, "shop://receipts/"))
	if o == nil {
		return ""
	}
	text := "Receipt " + o.ID + "\n"
	for _, l := range o.Items {
		name := l.SKU // old orders outlive their products
		if p := products[l.SKU]; p != nil {
			name = p.Name
		}
		text += fmt.Sprintf("%d x %s\n", l.Quantity, name)
	}
	return text + fmt.Sprintf("Total EUR %.2f\n", float64(o.TotalCents)/100)
}

func ask(text string) *mcp.GetPromptResult {
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}}}
}

func productCopy(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	mu.Lock()
	defer mu.Unlock()
	p := products[req.Params.Arguments["sku"]]
	if p == nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "sku must name a product"}
	}
	res := ask("Write a short shop description of this product: " + toJSON(p))
	if bug("empty-details-message") {
		var details mcp.Content
		if len(p.Attributes) > 0 {
			details = &mcp.TextContent{Text: "Mention these details: " + toJSON(p.Attributes)}
		}
		res.Messages = append(res.Messages, &mcp.PromptMessage{Role: "user", Content: details})
	}
	return res, nil
}

func customerReply(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	mu.Lock()
	defer mu.Unlock()
	o := findOrder(req.Params.Arguments["order_id"])
	if o == nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "order_id must name an order"}
	}
	res := ask("Write to the customer about the state of this order: " + toJSON(o))
	if tone := req.Params.Arguments["tone"]; tone != "" {
		style := &mcp.PromptMessage{Role: "user", Content: &mcp.TextContent{Text: "Keep the tone " + tone + "."}}
		res.Messages = append(res.Messages, style)
	}
	return res, nil
}

func complete(_ context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
	mu.Lock()
	defer mu.Unlock()
	known := map[string][]string{"sku": slices.Sorted(maps.Keys(products)), "tone": {"apologetic", "formal", "friendly"}}
	for _, o := range orders {
		known["order_id"] = append(known["order_id"], o.ID)
	}
	values := []string{}
	for _, v := range known[req.Params.Argument.Name] {
		if strings.HasPrefix(v, req.Params.Argument.Value) {
			values = append(values, v)
		}
	}
	// The protocol allows at most 100 values in one answer.
	return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: values[:min(len(values), 100)], Total: len(values), HasMore: len(values) > 100}}, nil
}

func main() {
	inventoryTools()
	orderTools()
	server.AddResource(&mcp.Resource{URI: "shop://catalog", Name: "catalog", Description: "Every product.", MIMEType: "application/json"},
		resource(func(string) string { return toJSON(catalog()) }))
	server.AddResource(&mcp.Resource{URI: "shop://returns-policy", Name: "returns-policy", MIMEType: "text/plain"},
		resource(func(string) string { return "Unopened goods can be returned within 30 days." }))
	server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "shop://receipts/{order_id}", Name: "receipt", Description: "An order's receipt.", MIMEType: "text/plain"}, resource(receipt))
	server.AddPrompt(&mcp.Prompt{Name: "product_copy", Description: "Writes a product description.", Arguments: []*mcp.PromptArgument{{Name: "sku", Required: true}}}, productCopy)
	server.AddPrompt(&mcp.Prompt{Name: "customer_reply", Description: "Drafts a status email for an order.", Arguments: []*mcp.PromptArgument{{Name: "order_id", Required: true}, {Name: "tone"}}}, customerReply)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
