// Package markdown parses a reply into a tree that a terminal and the page both draw. The tree has only the kinds
// listed here, and text that is safe to show. HTML stays text, and a link or an image becomes its label and its address.
package markdown

import (
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	extended "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"

	"reconciler/reconcile/act/control"
)

// Kind is what a node is.
type Kind string

// The kinds of block, and then those within a line. Plain text has none.
const (
	Paragraph Kind = "paragraph"
	Heading   Kind = "heading"
	CodeBlock Kind = "code_block"
	Quote     Kind = "quote"
	List      Kind = "list"
	Item      Kind = "item" // its Text is its bullet or number
	Rule      Kind = "rule"
	Table     Kind = "table"
	Row       Kind = "row"
	Cell      Kind = "cell"

	Strong   Kind = "strong"
	Emphasis Kind = "emphasis"
	Struck   Kind = "struck"
	Code     Kind = "code"
	Address  Kind = "address"
)

// Node is a part of a reply.
type Node struct {
	Kind     Kind   `json:"kind,omitempty"`
	Text     string `json:"text,omitempty"`
	Children []Node `json:"children,omitempty"`
}

// Past these limits a reply is shown as it is. Deep nesting takes a parser quadratic time.
const (
	maxSize  = 64 << 10
	maxDepth = 24
	// A table fills each short row with cells, and each use of a reference repeats its address.
	maxCells     = 100_000
	maxAddresses = 4 * maxSize
)

var sharedParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser()))
})

// Parse returns a reply's blocks.
func Parse(text string) []Node {
	if len(text) <= maxSize && mostCells(text) <= maxCells {
		c := converter{source: []byte(text)}
		blocks := c.children(sharedParser().Parse(c.source), 0)
		if !c.tooBig {
			return blocks
		}
	}
	return []Node{{Kind: Paragraph, Children: []Node{leaf("", text)}}}
}

// mostCells is no less than the number of cells in a text's tables.
func mostCells(text string) int {
	rows, columns := 0, 0
	for line := range strings.Lines(text) {
		rows, columns = rows+1, max(columns, strings.Count(line, "|")+1)
	}
	return rows * columns
}

// leaf makes text safe after parsing, since an entity such as &#27; can stand for any character.
func leaf(kind Kind, text string) Node { return Node{Kind: kind, Text: control.VisibleMessage(text)} }

type converter struct {
	source []byte
	tooBig bool
	// addresses counts the bytes of those so far.
	addresses int
}

func (c *converter) children(parent ast.Node, depth int) (nodes []Node) {
	if depth > maxDepth {
		c.tooBig = true
		return nil
	}
	for child := range parent.Children() {
		if c.tooBig {
			break
		}
		nodes = append(nodes, c.convert(child, depth+1)...)
	}
	return nodes
}

func (c *converter) convert(node ast.Node, depth int) []Node {
	switch n := node.(type) {
	case *ast.Text:
		text := n.Value.Value(c.source)
		if n.SoftLineBreak() || n.HardLineBreak() {
			text += "\n"
		}
		return []Node{leaf("", text)}
	case *ast.CodeSpan:
		return []Node{leaf(Code, n.Value.Value(c.source))}
	case *ast.RawHTML:
		return []Node{leaf("", n.Value.Str(c.source))}
	case *ast.AutoLink:
		return []Node{leaf(Address, n.Label.Value(c.source))}
	case *ast.Link:
		return c.withAddress(c.children(n, depth), n.Destination.Value(c.source))
	case *ast.Image:
		return c.withAddress(append([]Node{{Text: "Image: "}}, c.children(n, depth)...), n.Destination.Value(c.source))
	case *ast.CodeBlock:
		return []Node{leaf(CodeBlock, strings.TrimSuffix(n.Value.Str(c.source), "\n"))}
	case *ast.HTMLBlock:
		return []Node{{Kind: Paragraph, Children: []Node{leaf("", strings.TrimSuffix(n.Value.Str(c.source), "\n"))}}}
	case *ast.LinkReferenceDefinition:
		return []Node{{Kind: Paragraph, Children: c.withAddress([]Node{leaf("", n.Label.Str(c.source))}, n.Destination.Value(c.source))}}
	case *ast.ThematicBreak:
		return []Node{{Kind: Rule}}
	case *ast.List:
		return []Node{{Kind: List, Children: numbered(n, c.children(n, depth))}}
	}
	if kind := kindOf(node); kind != "" {
		return []Node{{Kind: kind, Children: c.children(node, depth)}}
	}
	return c.children(node, depth)
}

// kindOf names the nodes that only hold others.
func kindOf(node ast.Node) Kind {
	switch node.(type) {
	case *ast.Paragraph:
		return Paragraph
	case *ast.Heading:
		return Heading
	case *ast.Blockquote:
		return Quote
	case *ast.ListItem:
		return Item
	case *ast.Strong:
		return Strong
	case *ast.Emphasis:
		return Emphasis
	case *extended.Strikethrough:
		return Struck
	case *extended.Table:
		return Table
	case *extended.TableHeader, *extended.TableRow:
		return Row
	case *extended.TableCell:
		return Cell
	}
	return ""
}

func (c *converter) withAddress(label []Node, address string) []Node {
	c.addresses += len(address)
	c.tooBig = c.tooBig || c.addresses > maxAddresses
	if len(label) == 1 && label[0].Text == address {
		return []Node{leaf(Address, address)}
	}
	return append(label, Node{Text: " ("}, leaf(Address, address), Node{Text: ")"})
}

func numbered(list *ast.List, items []Node) []Node {
	for i := range items {
		items[i].Text = "•"
		if list.IsOrdered() {
			items[i].Text = strconv.Itoa(list.Start+i) + "."
		}
	}
	return items
}
