package catalogue

// Format is a dialect of hook settings.
type Format string

// The dialects. In each, the timeout is left out when it is 0.
const (
	// JSON is Claude's: {"hooks": {EVENT: [{"matcher", "hooks": [{"type", "command", "timeout", "async"}]}]}}.
	JSON Format = "json"
	// FlatJSON is Cursor's: {"version": 1, "hooks": {EVENT: [{"command", "timeout"}]}}.
	FlatJSON Format = "flat-json"
	// TOMLEvents is a marked block of [[hooks]] tables, each with only event, command and timeout.
	TOMLEvents Format = "toml-events"
	// TOML is a marked block of [[hooks]] tables, each with name, type (the event), command and timeout.
	TOML Format = "toml"
	// YAML is a list for each event under `hooks`, of flat entries with name, matcher, command and timeout.
	YAML Format = "yaml"
)

// Switch is a setting with which a tool ignores hooks that are installed. `doctor` reports it, and
// nothing changes it.
type Switch struct {
	// Files may each hold the setting, as JSON, TOML or a property list by their extension. A later
	// one overrides an earlier one. Each is within a root, or absolute and then a pattern, in which
	// $USER is the user's name.
	Files []string `toml:"files"`
	// Key is the setting's dotted path.
	Key string `toml:"key"`
	// Off is the value that turns hooks off.
	Off bool `toml:"off"`
	// OffUnlessSet says that hooks are also off while no file has the setting.
	OffUnlessSet bool `toml:"off_unless_set"`
	// Before is the first version without the setting. If given, the tool's version must be known.
	Before string `toml:"before"`
}

// Plugin is code of ours that a tool loads from each of its roots.
type Plugin struct {
	Files []PluginFile `toml:"files"`
	// Loaded has patterns, within a root, for all the files that the tool loads as plugins. `doctor`
	// looks among them for a second copy of ours.
	Loaded []string `toml:"loaded"`
	// CacheDirs lists the folders, within a root, in which the tool keeps what it compiles from Files.
	// They are removed along with Files.
	CacheDirs []string `toml:"cache_dirs"`
	// Enable is set for a tool that loads only the plugins that its settings list.
	Enable Enable `toml:"enable"`
}

// ToolPlaceholder stands for the tool's name in a plugin's source, so that one source serves several.
const ToolPlaceholder = "__RECONCILER_TOOL__"

// PluginFile is one file of a plugin. Its source must carry `@reconciler-version N`.
type PluginFile struct {
	// Source is the file's path under resources/plugins.
	Source string `toml:"source"`
	// Path is where the copy goes, within a root.
	Path string `toml:"path"`
}

// Enable describes the YAML lists by which a tool turns plugins on and off.
type Enable struct {
	// File is the settings file, within a root.
	File string `toml:"file"`
	// Section is the top-level key that holds both lists.
	Section string `toml:"section"`
	// Enabled names the list that gets Name.
	Enabled string `toml:"enabled"`
	// Disabled names the list in which Name is the user's refusal. Name is not added then.
	Disabled string `toml:"disabled"`
	// Name is what the plugin is called in those lists.
	Name string `toml:"name"`
}

// Note is something that a user should know about having our integration.
type Note struct {
	Text string `toml:"text"`
	// Unless is a path within the root. If that exists, the note does not apply.
	Unless string `toml:"unless"`
}
