package view

import (
	"fmt"
	"strconv"
	"strings"

	"reconciler/reconcile/enrich/proctree"
)

// LostText says how many sessions are lost.
func LostText(n int) string {
	if n == 1 {
		return "1 session is lost"
	}
	return strconv.Itoa(n) + " sessions are lost"
}

// Bytes is an amount of memory, such as 183 MiB, or "" for none.
func Bytes(n int64) string {
	switch {
	case n <= 0:
		return ""
	case n >= 1000<<20:
		return fmt.Sprintf("%.1f GiB", float64(n)/(1<<30))
	}
	return fmt.Sprintf("%d MiB", max(1, n>>20))
}

// Ports lists ports.
func Ports(ports []int) string {
	words := make([]string, len(ports))
	for i, port := range ports {
		words[i] = strconv.Itoa(port)
	}
	return strings.Join(words, ",")
}

// Processes names some processes in one line, such as "claude, node (port 3000)".
func Processes(processes []proctree.Process) string {
	var words []string
	for _, p := range processes {
		word := p.Name
		if len(p.Ports) > 0 {
			word += " (port " + Ports(p.Ports) + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}
