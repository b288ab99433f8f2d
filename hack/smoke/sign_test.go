package main

import (
	"os"
	"path/filepath"
	"testing"

	"reconciler/hack/fixture"
)

func TestSigningUsesTheUsersIdentityAndSaysSo(t *testing.T) {
	const listed = `  1) 0A1B "Apple Development: A (1)"` + "\n" + `  2) 2C3D "Other"` + "\n     2 valid identities found"
	script, _ := filepath.Abs("../sign.sh")
	for _, test := range []struct{ identities, chosen, exit, signedWith, says string }{
		{listed, "", "0", "0A1B", "Signed with"},
		{listed, "Mine", "0", "Mine", "Signed with"},
		{listed, "", "1", "0A1B", "codesign failed"},
		{"     0 valid identities found", "", "0", "", "no code signing identity"},
	} {
		home := fixture.NewHome(t)
		home.Write("bin/security", "#!/bin/sh\necho '"+test.identities+"'\n")
		home.Write("bin/codesign", "#!/bin/sh\nprintf %s \"$3\" >\"$HOME/identity\"; exit "+test.exit+"\n")
		home.Env = append(home.Env, "PATH="+home.Path("bin")+":/usr/bin:/bin", "SIGN_IDENTITY="+test.chosen)
		result := fixture.Finish(t, home.Command(script, "reconciler"))
		fixture.WantIn(t, result.Stdout, test.says)
		got, _ := os.ReadFile(home.Path("identity"))
		if string(got) != test.signedWith || result.Code != 0 {
			t.Errorf("it signed with %q and exited %d, want %q and 0", got, result.Code, test.signedWith)
		}
	}
}
