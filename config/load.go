package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// Locate returns the config file's path: the --config flag's, else RECONCILER_CONFIG, else the
// default. It also says whether the user named it, since only the default may be missing.
func Locate(env Env, flag string) (path string, named bool) {
	path = cmp.Or(flag, env.Get("RECONCILER_CONFIG"))
	if strings.HasPrefix(path, "~") {
		path = env.Expand(path)
	}
	return cmp.Or(path, env.Expand("$XDG_CONFIG_HOME/reconciler/config.toml")), path != ""
}

// Load reads the file that Locate finds.
func Load(env Env, flag string) (*Config, error) {
	if err := env.Check(); err != nil {
		return nil, err
	}
	path, named := Locate(env, flag)
	data, err := fileio.Read(path, fileio.Small)
	if err != nil && (named || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("config: %w", err)
	}
	return Parse(env, path, data)
}

// Parse reads settings from the contents of the file at path.
func Parse(env Env, path string, data []byte) (*Config, error) {
	c := Default(env)
	c.Path = path
	if err := c.decode(string(data)); err != nil {
		return nil, fmt.Errorf("%s: %s", env.Abbreviate(path), strings.TrimPrefix(err.Error(), "toml: "))
	}
	return c, nil
}

func (c *Config) decode(text string) error {
	if text != "" {
		var raw map[string]any
		meta, err := fileio.DecodeTOML(text, &raw)
		if err != nil {
			return explainSyntax(err, text)
		}
		if err := checkKeys(meta.Keys()); err != nil {
			return err
		}
		for _, list := range []string{"provider", "repo"} {
			if _, single := raw[list].(map[string]any); single {
				return fmt.Errorf("%s: write [[%[1]s]], with double brackets, since there can be several", list)
			}
		}
		if err := c.readToggles(raw); err != nil {
			return err
		}
		if _, err := toml.Decode(text, c); err != nil {
			return explainType(err)
		}
	}
	return cmp.Or(c.normalize()...)
}

func (c *Config) readToggles(raw map[string]any) error {
	for _, tool := range catalogue.Names() {
		value, set := raw[ToggleKey(tool)]
		if !set {
			continue
		}
		on, ok := value.(bool)
		if !ok {
			return fmt.Errorf("%s: must be true or false, without quotes", ToggleKey(tool))
		}
		c.Toggles[tool] = on
	}
	return nil
}

// checkKeys is stricter than the decoder's list of undecoded keys, which ignores case.
func checkKeys(keys []toml.Key) error {
	known := keysOf(reflect.TypeFor[Config](), "")
	for _, tool := range catalogue.Names() {
		known = append(known, ToggleKey(tool), "sessions.command."+tool)
	}
	for _, key := range keys {
		if slices.Contains(known, key.String()) {
			continue
		}
		// A top-level key that was added at the end of the file lands in the last table.
		if last := key[len(key)-1]; len(key) > 1 && slices.Contains(known, last) && last != "repo" {
			return fmt.Errorf("unknown key %q; move %q above the first [table]", key.String(), last)
		}
		return fmt.Errorf("unknown key %q%s", key.String(), suggestKey(key.String(), known))
	}
	return nil
}

// suggestKey prefers the same key in another table to a similar spelling.
func suggestKey(key string, known []string) string {
	if i := slices.IndexFunc(known, func(k string) bool { return strings.HasSuffix(k, "."+key) }); i >= 0 {
		key = known[i]
	}
	return cmp.Or(Suggest(key, known), "; `reconciler config` lists the keys, once this one is gone")
}

func keysOf(table reflect.Type, prefix string) []string {
	var keys []string
	for field := range table.Fields() {
		name := field.Tag.Get("toml")
		if name == "-" {
			continue
		}
		keys = append(keys, prefix+name)
		if inner := tableType(field.Type); inner != nil {
			keys = append(keys, keysOf(inner, prefix+name+".")...)
		}
	}
	return keys
}

// tableType returns the struct behind a [table] or [[table]] field, or nil for a plain value.
func tableType(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	return t
}
