package catalogue

// The lookups here are made for every process and every hook, so they use a generated index.

// WithProcessName returns the tool that has a name among its [Shape.Names], or nil.
func WithProcessName(name string) *Tool { return Lookup(toolOfProcessName(name)) }

// WithScript returns the tool that has a path among its [Shape.Scripts], or nil.
func WithScript(script string) *Tool { return Lookup(toolOfScript(script)) }

// NameWithMark returns the name of the tool that has a field among its [Hooks.Marks], or "".
func NameWithMark(field string) string { return toolOfMark(field) }
