// Package control shows what an agent asks or last said, and acts on it: it answers a request, sends
// a prompt or interrupts a turn. The commands, watch and the web page all use one [Controller].
//
// It never types into a terminal, because keys reach whichever dialog happens to be open. It uses a
// channel that ties an answer to one request:
//
//   - A plugin of ours runs inside the agent. It starts [RunBridge] as a child process, which listens
//     on a socket, checks who connects, and passes orders to the plugin.
//   - A tool that has a socket of its own brings a [Channel] in its package.
//
// Looking needs no channel: without one, a request or a reply is read from the agent's log.
//
// This package handles prose. It returns that to its caller, and writes it nowhere.
package control
