package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Question is what ASK asks. Its first option is the default.
const Question = "Which colour?"

// A tool is one that the agent offers.
type tool struct {
	Name      string
	namespace string // Codex groups some of its tools
	variant   string // tells apart tools of one name that take different arguments
}

// asForm is the variant of Copilot's ask_user. Gemini's takes a list of questions.
const asForm = " as a form"

// inSnakeCase is the variant of Kimi's AskUserQuestion.
const inSnakeCase = " in snake case"

type call struct {
	tool
	id        string
	arguments string // a JSON object
	next      *call  // in the same reply
}

// callsFor gives the arguments that carry out keyword, under each agent's name for the tool.
func callsFor(keyword, rest string) map[string]string {
	switch keyword {
	case "RUN":
		return map[string]string{
			"Bash":                 encode(object{"command": rest}),
			"bash":                 encode(object{"command": rest, "description": "Scripted command"}),
			"shell":                encode(object{"command": rest}),
			"run_terminal_command": encode(object{"command": rest, "description": "Scripted command"}),
			"run_commands":         encode(object{"commands": []string{rest}}),
			"Execute":              encode(object{"command": rest, "summary": "Scripted command", "riskLevel": "medium", "riskLevelReason": "Scripted"}),
			"run_shell_command":    encode(object{"command": rest, "is_background": false}),
			"exec_command": encode(object{
				"cmd": rest, "yield_time_ms": 30000, "sandbox_permissions": "require_escalated", "justification": "May I?",
			}),
		}
	case "ASK":
		return map[string]string{
			"AskUserQuestion":               question("multiSelect", false),
			"AskUserQuestion" + inSnakeCase: question("multi_select", false),
			"ask_user_question":             question("multiSelect", false),
			"question":                      question("multiple", false),
			"ask_user":                      question("type", "choice"),
			"ask_user" + asForm: encode(object{"message": Question, "requestedSchema": object{
				"properties": object{"colour": object{"type": "string", "enum": []string{"Green", "Amber"}}},
			}}),
			"ask_question":       encode(object{"question": Question, "options": []string{"Green", "Amber"}}),
			"request_user_input": question("id", "colour"),
		}
	case "SUB":
		if _, err := strconv.Atoi(rest); err == nil {
			rest = "SLOW " + rest
		}
		return map[string]string{
			"Agent":          encode(object{"prompt": rest, "description": "Errand", "subagent_type": "general-purpose"}),
			"task":           encode(object{"prompt": rest, "description": "Errand", "subagent_type": "general"}),
			"subagent":       encode(object{"prompt": rest, "description": "Errand", "agent": "general"}),
			"agent":          encode(object{"prompt": rest, "description": "Errand", "subagent_type": "general-purpose"}),
			"invoke_agent":   encode(object{"prompt": rest, "agent_name": "generalist"}),
			"spawn_subagent": encode(object{"prompt": rest, "description": "Errand", "background": false}),
			"spawn_agent":    encode(object{"message": rest}),
		}
	}
	name, arguments, _ := strings.Cut(rest, " ")
	return map[string]string{name: cmp.Or(arguments, "{}")}
}

// question builds the arguments of a question tool, which differ between agents by one field.
func question(field string, value any) string {
	return encode(object{"questions": []object{{
		"question": Question, "header": "Colour", field: value,
		"options": []object{{"label": "Green", "description": "Go"}, {"label": "Amber", "description": "Wait"}},
	}}})
}

// pickAll makes a call for each part of "a AND b".
func pickAll(offered []tool, keyword, rest string) (*call, error) {
	part, others, more := strings.Cut(rest, " AND ")
	first, err := pick(offered, callsFor(keyword, part))
	if more && err == nil {
		first.next, err = pickAll(offered, keyword, others)
	}
	return first, err
}

// pick makes the one of calls that the agent has a tool for.
func pick(offered []tool, calls map[string]string) (*call, error) {
	var names []string
	for _, t := range offered {
		arguments, ok := calls[t.Name+t.variant]
		if !ok {
			names = append(names, t.Name)
			continue
		}
		if !json.Valid([]byte(arguments)) {
			return nil, fmt.Errorf("the arguments are not JSON: %s", arguments)
		}
		return &call{tool: t, id: "call_" + rand.Text(), arguments: arguments}, nil
	}
	slices.Sort(names)
	return nil, fmt.Errorf("no such tool among %s", strings.Join(names, ", "))
}
