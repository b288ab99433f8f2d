// Package plugins has no Go code: it holds the plugins that agents load, and their tests.
//
// Each plugin is installed as it stands, so none can import another, and each has its own copy of
// the few lines that send a report. observers/hooks reads those reports.
package plugins
