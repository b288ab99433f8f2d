// Package edit changes our entries in files that belong to someone else, and
// no other byte of them.
//
// There is an editor for each shape: [JSONHooks], [JSONList], [TOMLBlock] and [YAMLLists].
// Each is a pure function on a file's bytes, knows no tool, and is
// level-triggered: Apply makes our entries exactly the wanted ones, so wanting
// none uninstalls, and a file that already means the right thing comes back
// untouched however it has been reformatted. Every edit is spliced into the
// text, parsed again and compared. Unless the result is the old data plus or
// minus our entries, the caller gets an [*Error] and nothing to write.
//
// A [Memo] holds the few facts about the original that cannot be read from the
// edited file. Given the memo of the edit before, an uninstall gives back the
// original bytes. Without it, our entries still go, along with the keys that
// they leave empty.
//
// Throughout the package, nil content means that there is no file, and empty
// content that is not nil means an empty file.
//
// fileio.Replace and fileio.Remove put a result on disk, if the file still holds what the
// editor saw.
package edit
