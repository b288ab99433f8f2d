package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	blockMark  = "# Auto-installed by reconciler"
	blockStart = blockMark + ". Changes to these entries are overwritten."
	blockEnd   = "# End of reconciler's entries."
)

// TOMLBlock keeps our entries of an array of tables in a marked block at the
// end of a file. The marks are for people. What is ours is decided by each
// entry's command alone, so a deleted mark, or someone else's entry between
// the marks, does no harm.
type TOMLBlock struct {
	// Table is the array's name, a bare key: "hooks" for [[hooks]].
	Table string
	// Want lists our entries. None uninstalls.
	Want []Entry
	// Ours recognises an entry by its "command", old spellings included.
	Ours func(command string) bool
}

// Apply returns src with exactly the wanted entries. If any differs, the whole
// block is written afresh.
func (b TOMLBlock) Apply(src []byte, memo Memo) (Result, error) {
	file, err := parseTOML(src)
	if err != nil {
		return Result{}, err
	}
	installed, wanted := slices.ContainsFunc(b.entries(file.data), b.owns), len(b.Want) > 0
	if b.converged(file) && (wanted || !slices.ContainsFunc(file.statements, statement.isMark)) {
		return memo.unchanged(src, installed), nil
	}
	if err := b.checkShape(file, installed); err != nil {
		return Result{}, err
	}
	memo = memo.forEdit(src, installed)
	rest, err := b.without(file, memo.Padding)
	if err != nil {
		return Result{}, err
	}
	body := rest.body
	if wanted {
		memo.Padding = rest.missingEOL()
		body, err = b.appendTo(rest)
		if err != nil {
			return Result{}, err
		}
	}
	result := memo.result(file.text, body, wanted)
	edited, err := parseTOML(result.Content)
	if err != nil || !b.converged(edited) || !sameData(b.foreignData(file), b.foreignData(edited)) {
		return Result{}, unverifiedError(0)
	}
	return result, nil
}

func (s statement) isMark() bool {
	return strings.HasPrefix(s.source, blockMark) || s.source == blockEnd
}

func (b TOMLBlock) owns(entry any) bool {
	_, isTable := entry.(map[string]any)
	return isTable && owned(entry, b.Ours, decoded(b.Want))
}

// entries returns a copy of the array, whether it is inline or has headers.
func (b TOMLBlock) entries(data map[string]any) []any {
	inline, _ := data[b.Table].([]any)
	tables, _ := data[b.Table].([]map[string]any)
	entries := slices.Clone(inline)
	for _, table := range tables {
		entries = append(entries, table)
	}
	return entries
}

func (b TOMLBlock) converged(file *tomlFile) bool {
	missing, extra := difference(b.entries(file.data), decoded(b.Want), b.owns)
	return len(missing)+len(extra) == 0
}

func (b TOMLBlock) foreignData(file *tomlFile) map[string]any {
	data := maps.Clone(file.data)
	if _, isTables := data[b.Table].([]map[string]any); isTables {
		data[b.Table] = b.entries(data)
		deleteItems(data, b.Table, b.owns)
	}
	return data
}

// checkShape refuses an array that TOML does not let a header extend.
func (b TOMLBlock) checkShape(file *tomlFile, installed bool) error {
	value, present := file.data[b.Table]
	if _, isTables := value.([]map[string]any); isTables || !present || !installed && len(b.Want) == 0 {
		return nil
	}
	cause := fmt.Sprintf("%q is not written as [[%s]] tables", b.Table, b.Table)
	if _, inline := value.([]any); inline {
		cause = fmt.Sprintf("%q is an inline array; write it as [[%s]] tables", b.Table, b.Table)
	}
	if s, found := file.definition(b.Table); found {
		return errorAt(ErrShape, file.body, s.start, cause)
	}
	return newError(ErrShape, 0, 0, cause)
}

func (b TOMLBlock) appendTo(rest text) (string, error) {
	var out strings.Builder
	if rest.body != "" {
		out.WriteString(rest.body + rest.missingEOL() + rest.eol)
	}
	out.WriteString(blockStart)
	for _, entry := range b.Want {
		out.WriteString(rest.eol + "[[" + b.Table + "]]" + rest.eol)
		for _, field := range entry {
			line, err := encodeTOML(field.Key, field.Value, rest.eol)
			if err != nil {
				return "", fmt.Errorf("encoding an entry: %w", err)
			}
			out.WriteString(line)
		}
	}
	return out.String() + blockEnd + rest.eol, nil
}

// without returns the file less our entries, the marks, and the blank line
// above each. The padding goes too if nothing has been written after the block.
func (b TOMLBlock) without(file *tomlFile, padding string) (text, error) {
	ours, err := b.ourStatements(file)
	if err != nil {
		return text{}, err
	}
	var kept strings.Builder
	for i, s := range file.statements {
		if !ours[i] && (s.source != "" || !ours[i+1]) {
			kept.WriteString(file.body[s.start:s.end])
		}
	}
	rest := file.text
	rest.body = kept.String()
	if ours[len(file.statements)-1] {
		rest.body = strings.TrimSuffix(rest.body, padding)
	}
	return rest, nil
}

// ourStatements returns the positions of the marks, and of our entries' headers and keys.
func (b TOMLBlock) ourStatements(file *tomlFile) (map[int]bool, error) {
	ours := map[int]bool{}
	inOurs, ended := false, false
	for i, s := range file.statements {
		switch {
		case s.isHeader():
			inOurs, ended = slices.ContainsFunc(b.entries(decodeFragment(file.table(i))), b.owns), false
			ours[i] = inOurs
		case s.isMark():
			ours[i], ended = true, s.source == blockEnd
		case s.isKey() && inOurs && ended:
			return nil, errorAt(ErrShape, file.body, s.start,
				"this key follows our block with no header, so it is part of our last entry; move it above the block")
		case s.isKey():
			ours[i] = inOurs
		}
	}
	return ours, nil
}

// table returns the text from the header at position i up to the next one.
func (f *tomlFile) table(i int) string {
	start, following := f.statements[i].start, f.statements[i+1:]
	if next := slices.IndexFunc(following, statement.isHeader); next >= 0 {
		return f.body[start:following[next].start]
	}
	return f.body[start:]
}
