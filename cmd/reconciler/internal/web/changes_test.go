package web_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// commentOn types a comment on the line with a text, and leaves its box open.
func commentOn(b *fixture.Browser, line, text string) {
	b.Do("await page.locator('.diff-line').getByText(%q, {exact: true}).click(); await page.keyboard.type(%q)", line, text)
}

func openFile(b *fixture.Browser, path string) {
	b.Do("await page.locator('.changed-files').getByTitle(%q, {exact: true}).click()", path)
}

func TestCommentsOutliveAChangeAReloadAndAFailedSend(t *testing.T) {
	s, plugin, page := controlled(t)
	s.Write("app/auth.go", "one\ntwo\nthree\n")
	b := s.browse(360, 740, "light")
	b.Open(page)
	b.Press("Changes")
	commentOn(b, "three", "A mistake")
	commentOn(b, "two", "Rename")
	s.Write("app/auth.go", "zero\none\ntwo\n3\n")
	b.Do("await page.waitForResponse(async r => r.url().endsWith('/changes') && (await r.json()).added === 4)")
	b.Do("await page.keyboard.type(' it')")
	b.Do("await page.reload()")
	b.Press("Changes")
	b.See("auth.go:3", "Rename it", "the line has changed", "zero")
	b.Want("audit()", "[]")

	b.Do("await page.locator('.comments li', {hasText: 'A mistake'}).getByRole('button', {name: 'Delete'}).click()")
	b.Press("Undo")
	b.Do("await page.locator('.comments li', {hasText: 'A mistake'}).getByRole('button', {name: 'Edit'}).click()")
	b.Do("await page.keyboard.type(', still'); await page.route('**/send', route => route.abort(), {times: 1})")
	b.Press("Send comments")
	b.See("Your comments are kept.", "A mistake, still")
	b.Press("Send comments")
	b.See("Sent 2 comments.")
	got := plugin.Taken()
	for _, want := range []string{"auth.go:3\n> two\nRename it", "has changed since I wrote the comment)\n> three\nA mistake, still"} {
		if len(got) != 1 || !strings.Contains(got[0].Text, want) {
			t.Errorf("the agent got %+v, want one prompt with %q", got, want)
		}
	}
	b.Want("page.evaluate(() => JSON.stringify(localStorage).includes('Rename'))", "false")
}

func TestOnlyTheLinesInSightAreDrawn(t *testing.T) {
	s := serve(t, "")
	id := s.Declare("a", agent.Working)
	b := s.browse(1280, 800, "light")
	b.Open(s.address + "/#/agent/" + string(id))
	b.Press("Changes")
	b.See("Nothing has changed")
	var text strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&text, "line %d%s\n", i+1, strings.Repeat(" of many", i%50/49*30))
	}
	s.Write("app/long", text.String()+"the end\n")
	s.Declare("a", agent.Idle)
	b.See("line 1")
	b.Do(`await page.waitForFunction(() => {
		document.querySelector('.diff-lines').scrollIntoView({block: 'end'});
		return document.querySelector('.diff-lines').textContent.endsWith('the end');
	})`)
	commentOn(b, "the end", "Too long")
	b.Press("Done")
	b.Want("page.locator('.diff-line').count().then(n => n < 300)", "true")

	b.See("control is off")
	b.Do("await page.context().grantPermissions(['clipboard-read', 'clipboard-write'])")
	b.Press("Copy prompt")
	b.See("Copied.")
	b.Want(`page.evaluate(() => navigator.clipboard.readText()).then(text => text.split('\n\n')[1])`, `"long:20001\n> the end\nToo long"`)

	openFile(b, "long")
	b.Press("long:20001")
	b.See("the end")
	b.Do("await page.locator('.diff-line').getByText('the end').waitFor()")
}

// TestEveryKindOfChangeReadsProperly writes pictures to the folder in SCREENSHOTS, if that is set.
func TestEveryKindOfChangeReadsProperly(t *testing.T) {
	s := serve(t, "")
	const deep = "/src/main/java/com/acme/billing/invoices/Config.java"
	const code = "package auth\n\nfunc Login(name, password string) error {\n\tif name == \"\" {\n\t\treturn errNoName\n\t}\n\treturn check(name, password)\n}\n"
	s.Write("app/auth.go", code)
	s.Write("app/notes.md", "The same text.\n")
	s.Git("app", "add", ".")
	s.Git("app", "commit", "-qm", "Start")
	id := s.Declare("a", agent.Idle, "--worktree", s.Worktree("app", "login", "login"))
	s.Write("login/auth.go", strings.Replace(code, "return check(name, password)", "return checkWithLimit(context.Background(), name, password, 5*time.Second)", 1))
	s.Git("login", "commit", "-qam", "Limit how long a login takes")
	fixture.Must(t, os.Rename(s.Path("login/notes.md"), s.Path("login/メモ.md")))
	s.Write("login/résumé.md", "⚠️ Careful\r\n"+markup+"\u202e\r\n")
	s.Write("login/logo.png", "\x00")
	s.Write("login/api"+deep, "class Config {}\n")
	s.Write("login/web"+deep, "class Other {}\n")
	for _, scheme := range []string{"light", "dark"} {
		for _, width := range []int{360, 1360} {
			t.Run(fmt.Sprint(scheme, width), func(t *testing.T) {
				dir := os.Getenv("SCREENSHOTS")
				if dir == "" && (width == 360) != (scheme == "dark") {
					t.Skip("only for pictures")
				}
				b := s.Browser(t, width, 800, scheme)
				picture := func(name string) {
					if dir != "" {
						b.Do("await page.waitForTimeout(500); await page.screenshot({path: %q})", fmt.Sprintf("%s/changes-%s-%d-%s.png", dir, name, width, scheme))
					}
				}
				b.Open(s.address + "/#token=" + s.token)
				b.See("Live")
				b.Open(s.address + "/#/agent/" + string(id))
				b.Press("Changes")
				b.See("6 files and 1 commit against main", "Limit how long a login takes", "api/…/Config.java", "web/…/Config.java")
				picture("files")
				for _, path := range []string{"メモ.md", "résumé.md", "logo.png", "auth.go"} {
					openFile(b, path)
				}
				b.See("Renamed from notes.md", "It is a binary file", markup+"<U+202E>")
				commentOn(b, "⚠️ Careful", "Say of what.")
				commentOn(b, "return check(name, password)", "Callers still need this one.")
				picture("typing")
				b.Press("Done")
				b.Press("2 comments")
				picture("comments")
				b.Want("audit()", "[]")
			})
		}
	}
}

func TestANoticeLeavesTheCommentsBarInSight(t *testing.T) {
	s, _, page := controlled(t)
	s.Write("app/auth.go", "first\n"+strings.Repeat("more\n", 60))
	b := s.browse(360, 740, "light")
	b.Open(page)
	b.Press("Changes")
	commentOn(b, "first", "Rename")
	b.Press("Done")
	b.Do("await page.getByLabel('Send a prompt').fill('go on')")
	b.Press("Send")
	b.See("Sent.")
	b.Want(`page.evaluate(() => document.querySelector('.stage .toast').getBoundingClientRect().bottom <=
		document.querySelector('.comments-bar').getBoundingClientRect().top)`, "true")
}
