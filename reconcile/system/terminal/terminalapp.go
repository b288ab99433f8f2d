package terminal

// appleTerminal names a tab by its index, because "contents of" a loop variable is the tab itself and
// not its text. Terminal can keep an invisible window, and asking for its tabs is an error.
var appleTerminal = application{"com.apple.Terminal", `on run {verb, device, agentFolder}
	tell application "Terminal"
		repeat with aWindow in windows
			set devices to {}
			try
				set devices to tty of every tab of aWindow
			end try
			repeat with n from 1 to count of devices
				if item n of devices is device then
					if verb is "read" then return "found:" & (contents of tab n of aWindow)
					if verb is "front" then return "found:" & (frontmost and (tty of selected tab of front window is device))
					set selected of tab n of aWindow to true
					set miniaturized of aWindow to false
					set index of aWindow to 1
					activate
					return "found:"
				end if
			end repeat
		end repeat
	end tell
end run`}
