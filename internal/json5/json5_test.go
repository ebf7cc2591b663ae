package json5

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// JSON5_TESTS names a checkout of github.com/json5/json5-tests.
func TestPublicCases(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("JSON5_TESTS"), "*", "*.*"))
	if os.Getenv("JSON5_TESTS") == "" || len(files) == 0 {
		t.Skip("JSON5_TESTS does not name the cases")
	}
	for _, file := range files {
		valid, isCase := map[string]bool{".json": true, ".json5": true, ".js": false, ".txt": false}[filepath.Ext(file)]
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Parse(file, string(data)); isCase && (err == nil) != valid {
			t.Errorf("%s: valid is %t, but the error is %v", file, valid, err)
		}
	}
}

func TestReadsJSON5(t *testing.T) {
	value, err := Parse("", "// note\n{a: 'it\\'s', 名: [0x1F, .5, +1,], /* x */ \"b\": \"\\u4f60\\\n\", a2: null,}")
	if want := `{"a": "it's", "名": [31, 0.5, 1], "b": "你", "a2": null}`; err != nil || value.JSON() != want {
		t.Fatalf("got %s, %v", value.JSON(), err)
	}
}

// What JSON accepts reads the same here, and every edit leaves a document that parses.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a": [1, 2.5e3, "x\u00e9"], "b": {}}`, "{a:1,// c\n b:'x',}", "{\r\n  // c\r\n  a: [],\r\n}", "[", "{a /* x */ : 1 /* y */ , }"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		value, err := Parse("f", source)
		var want, got any
		if json.Unmarshal([]byte(source), &want) == nil && strings.Count(source, "[")+strings.Count(source, "{") < MaxDepth {
			if err != nil || json.Unmarshal([]byte(value.JSON()), &got) != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("read as %s, %v", value.JSON(), err)
			}
		}
		if err != nil || !value.Is(Object) {
			return
		}
		if edited, err := Parse("f", value.Insert(source, []string{"fresh key", "b"}, "1")); err != nil || len(edited.Children) != len(value.Children)+1 {
			t.Fatalf("after an insertion: %v", err)
		}
		for _, member := range value.Children {
			if edited, err := Parse("f", member.Remove(source)); err != nil || len(edited.Children) != len(value.Children)-1 {
				t.Fatalf("after removing %q: %v", member.Key, err)
			}
		}
	})
}
