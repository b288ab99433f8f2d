package terminal

// appleTerminalScript follows the convention of scriptedPane. It names a tab by its index, because
// "contents of" a loop variable is the tab itself and not its text.
const appleTerminalScript = `on run {verb, device, agentFolder}
	tell application "Terminal"
		repeat with aWindow in windows
			repeat with n from 1 to count of tabs of aWindow
				if tty of tab n of aWindow is device then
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
end run`
