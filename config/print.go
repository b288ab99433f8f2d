package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

// redactor is a value that may hold a secret.
type redactor interface{ Redacted() string }

// Commented returns the effective settings as TOML that loads again, secrets left out.
func (c *Config) Commented() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# The effective settings. The file is %s\n\n", agent.Printable(c.Env.Abbreviate(c.Path)))
	root := reflect.ValueOf(*c)
	printValues(&out, root)
	for _, tool := range catalogue.All() {
		if _, set := c.Toggles[tool.Name]; set {
			printSetting(&out, ToggleKey(tool.Name), c.HooksOn(tool), tool.Title)
		} else if tool.Integrates() {
			out.WriteString("# ")
			printSetting(&out, ToggleKey(tool.Name), c.HooksOn(tool), tool.Title+", by default")
		}
	}
	printTables(&out, root, "")
	return out.String()
}

func printValues(out *strings.Builder, table reflect.Value) {
	for field, value := range table.Fields() {
		if name := field.Tag.Get("toml"); name != "-" && tableType(field.Type) == nil && value.Kind() != reflect.Map {
			printSetting(out, name, printable(value), field.Tag.Get("doc"))
		}
	}
}

func printable(value reflect.Value) any {
	if secret, ok := value.Interface().(redactor); ok {
		return secret.Redacted()
	}
	if value.Kind() == reflect.Slice && value.IsNil() {
		return []string{} // the encoder would leave the key out
	}
	return value.Interface()
}

func printSetting(out *strings.Builder, key string, value any, doc string) {
	line, _ := toml.Marshal(map[string]any{key: value}) // every setting has a type that TOML has
	if doc == "" {
		out.Write(line)
		return
	}
	fmt.Fprintf(out, "%-28s # %s\n", strings.TrimSpace(string(line)), doc)
}

func printTables(out *strings.Builder, parent reflect.Value, prefix string) {
	for field, value := range parent.Fields() {
		name := field.Tag.Get("toml")
		if commands, ok := value.Interface().(map[string][]string); ok && len(commands) > 0 {
			fmt.Fprintf(out, "\n[%s]\n", prefix+name)
			for _, key := range slices.Sorted(maps.Keys(commands)) {
				printSetting(out, key, commands[key], "")
			}
		}
		if name == "-" || tableType(field.Type) == nil {
			continue
		}
		printTable := func(header string, table reflect.Value) {
			fmt.Fprintf(out, "\n"+header+"\n", prefix+name)
			printValues(out, table)
			printTables(out, table, prefix+name+".")
		}
		if value.Kind() == reflect.Struct {
			printTable("[%s]", value)
			continue
		}
		for _, element := range value.Seq2() {
			printTable("[[%s]]", element)
		}
	}
}
