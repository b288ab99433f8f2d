package edit

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// JSONList edits one string in a top-level list, in JSON that may have comments:
//
//	{"KEY": ["…", "ENTRY"]}
type JSONList struct {
	Key, Entry string
	// Want is false to uninstall.
	Want bool
}

// Apply returns src with the entry, or without it.
func (j JSONList) Apply(src []byte, memo Memo) (Result, error) {
	file, err := parseJSONMember(src, true, j.Key)
	if err != nil {
		return Result{}, err
	}
	installed := j.index(file) >= 0
	if installed == j.Want {
		return memo.unchanged(src, installed), nil
	}
	memo = memo.forEdit(src, installed)
	if file.padding != "" {
		memo.Padding = file.padding
	}
	change := hooksChange{file: file, memo: &memo}
	if !j.Want {
		j.remove(change)
	} else if err := j.add(change); err != nil {
		return Result{}, err
	}
	body := file.pack()
	if !j.Want && file.rootContainer().isEmpty() {
		body = strings.TrimSuffix(body, memo.Padding)
	}
	result := memo.result(file.text, body, j.Want)
	if !reflect.DeepEqual(j.foreignData([]byte(file.body)), j.foreignData(result.Content)) {
		return Result{}, unverifiedError(0)
	}
	if len(file.outline.hidden) > 0 {
		result.Content, err = file.outline.restore(file.bom, body)
	}
	return result, err
}

func (j JSONList) index(file *jsonFile) int {
	return slices.IndexFunc(asArray(member(file.root, j.Key)).Elements, func(item hujson.Value) bool {
		return asLiteral(&item).Kind() == '"' && asLiteral(&item).String() == j.Entry
	})
}

func (j JSONList) add(c hooksChange) error {
	root := c.file.rootContainer()
	list := member(root.object, j.Key)
	if list == nil {
		return c.addTo(root, rootName, j.Key, []string{j.Entry})
	}
	if list.Value.Kind() != '[' {
		return c.file.shapeError(list, fmt.Sprintf("%q is not an array", j.Key))
	}
	return c.addTo(root.field(j.Key), rootName+j.Key, "", j.Entry)
}

func (j JSONList) remove(c hooksChange) {
	root := c.file.rootContainer()
	list := root.field(j.Key)
	for i := j.index(c.file); i >= 0; i = j.index(c.file) {
		list.remove(i)
	}
	if !c.shouldDrop(list, rootName+j.Key) {
		return
	}
	root.remove(memberIndex(root.object, j.Key))
	if c.shouldDrop(root, rootName) {
		*root.gap(0) = nil
	}
}

// foreignData decodes src, less our entry and a list that has no other. It is nil if src does not parse.
func (j JSONList) foreignData(src []byte) map[string]any {
	file, err := parseJSONMember(src, true, j.Key)
	if err != nil {
		return nil
	}
	file.tree.Standardize()
	var data map[string]any
	_ = json.Unmarshal([]byte(file.pack()), &data) // it has just been parsed
	deleteItems(data, j.Key, func(item any) bool { return item == j.Entry })
	return data
}
