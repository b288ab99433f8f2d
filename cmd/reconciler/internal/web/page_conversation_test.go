package web_test

import (
	"fmt"
	"testing"

	"reconciler/hack/fixture"
)

func TestThePageShowsAConversationAndSearches(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Chat("old", home.Path("billing")).Prompt("Hash the <b>password</b>").
		Reply("It is **hashed**. ![a](http://127.0.0.1:1/a.png) [b](javascript:b()) <img src=c>\n\n<script>d()</script>\n\n| x | y |\n|-|-|\n| 1 | `2` |\n\n1. one\n2. two\n\n```\ncode\n```")
	claude := home.StartClaude("app")
	claude.SetStatus("busy", "")
	chat := home.Chat(claude.SessionID, claude.Dir)
	for i := range 40 {
		chat.Prompt(fmt.Sprintf("prompt %d.", i)).Reply(fmt.Sprintf("reply %d.", i))
	}
	chat.Call("Bash", fixture.Fields{"command": "go test ./..."})
	_, address, token := home.ServePage()
	browser := home.Browser(t, 1200, 800, "light")
	wantInPage := func(expression, want string) { browser.Want(fmt.Sprintf("page.evaluate(%q)", expression), want) }
	browser.Open(address + "/#token=" + token)
	browser.See("go test ./...")

	browser.Open(address + "/#/agent/" + string(home.Only().ID))
	browser.See("reply 39.")
	const box = `document.querySelector(".conversation")`
	wantInPage(box+`.scrollTop`, "0") // which is its end
	wantInPage(box+`.textContent.includes("prompt 0.")`, "false")
	wantInPage(`(`+box+`.scrollTop = -1e6, true)`, "true")
	browser.See("prompt 0.")
	chat.Result(false).Reply("All pass.")
	browser.See("All pass.", "prompt 0.")

	browser.Open(address + "/#/sessions")
	browser.See("2 sessions")
	wantInPage(`(document.querySelector("[name=q]").value = "PASSWORD", true)`, "true")
	browser.Press("Search")
	browser.See("1 session", "Hash the <b>password</b>")
	wantInPage(`(document.querySelector(".found").click(), true)`, "true")
	browser.See("It has ended")
	browser.See("<script>d()</script>", "<img src=c>")
	wantInPage(`[...`+box+`.querySelectorAll("strong, a, img, script, [href], [src]")].map((e) => e.outerHTML)`, `["<strong>hashed</strong>"]`)
}
