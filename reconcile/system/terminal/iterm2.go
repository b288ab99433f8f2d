package terminal

var iTerm = application{"com.googlecode.iterm2", `on run {verb, device, agentFolder}
	tell application "iTerm2"
		repeat with aWindow in windows
			repeat with aTab in tabs of aWindow
				repeat with aSession in sessions of aTab
					if tty of aSession is device then
						if verb is "read" then return "found:" & (text of aSession)
						if verb is "front" then return "found:" & (frontmost and (tty of current session of current window is device))
						select aWindow
						select aTab
						select aSession
						activate
						return "found:"
					end if
				end repeat
			end repeat
		end repeat
	end tell
end run`}
