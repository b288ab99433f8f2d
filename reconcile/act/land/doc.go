// Package land merges a branch into the local base branch, but only once the merged result has passed
// the repository's check. It never pushes, forces or deletes a branch.
//
// [Landing.Plan] only reads. [Landing.Run] takes the repository's lock, merges and checks in a scratch
// worktree, and then fast-forwards the base to that result. It records what it is about to do in the
// repository's git folder, so that the next run can clean up after one that was killed.
package land
