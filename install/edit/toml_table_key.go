package edit

import (
	"fmt"
	"strconv"
	"strings"
)

// SetTOMLTableBool returns src with a key of a top-level table set to value. It adds the table if
// there is none.
func SetTOMLTableBool(src []byte, table, key string, value bool) ([]byte, error) {
	file, err := parseTOML(src)
	if err != nil {
		return nil, err
	}
	body, err := file.withTableBool(table, key, value)
	if err != nil {
		return nil, err
	}
	keys, _ := file.data[table].(map[string]any)
	if keys == nil {
		keys = map[string]any{}
	}
	keys[key], file.data[table] = value, keys
	content := []byte(file.bom + body)
	if edited, err := parseTOML(content); err != nil || !sameData(file.data, edited.data) {
		return nil, unverifiedError(0)
	}
	return content, nil
}

func (f *tomlFile) withTableBool(table, key string, value bool) (string, error) {
	line, err := encodeTOML(key, value, f.eol)
	if err != nil {
		return "", err
	}
	keys, hasTable := f.data[table].(map[string]any)
	if !hasTable {
		section := "[" + table + "]" + f.eol + line
		if f.body != "" {
			section = f.eol + section
		}
		return f.insertLines(len(f.body), section), nil
	}
	was, hasKey := keys[key].(bool)
	header := ""
	for _, s := range f.statements {
		source := header + "\n" + s.source
		if s.isHeader() {
			header, source = s.source, s.source
		}
		defined, inTable := decodeFragment(source)[table].(map[string]any)
		_, definesKey := defined[key]
		switch {
		case hasKey && definesKey && s.isKey():
			return f.body[:s.equals] + strings.Replace(f.body[s.equals:], strconv.FormatBool(was), strconv.FormatBool(value), 1), nil
		case !hasKey && inTable && len(defined) == 0 && s.isHeader():
			return f.insertLines(s.end, line), nil
		}
	}
	return "", newError(ErrShape, 0, 0, fmt.Sprintf("%q has no [%[1]s] line to put a key under", table))
}
