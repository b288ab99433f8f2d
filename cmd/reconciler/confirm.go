package main

import (
	"bufio"
	"errors"
	"os"
	"strings"
)

var errNoAnswer = errors.New("the input ended, so nothing more was changed")

// confirm asks a question on the terminal until it gets a yes or a no. Enter alone gives the default.
func (in *invocation) confirm(question string, byDefault bool) (bool, error) {
	choices := " [y/N] "
	if byDefault {
		choices = " [Y/n] "
	}
	for {
		if err := in.print(question + choices); err != nil {
			return false, err
		}
		// A terminal gives one line for each read, so the buffer takes nothing of the next answer.
		answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
		if err != nil {
			return false, errors.Join(errNoAnswer, in.print("\n"))
		}
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "":
			return byDefault, nil
		case "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		}
	}
}
