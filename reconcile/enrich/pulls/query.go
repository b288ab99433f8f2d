package pulls

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// branchQuery asks about one branch, whose number replaces #. The ref knows its open pull requests in any
// repository. After a merge it is often deleted, so ended ones are found by name, here and in a fork's parent.
const branchQuery = `
  b#: repository(owner: $owner#, name: $name#) {
    id
    defaultBranchRef { name }
    ref(qualifiedName: $ref#) {
      target { oid }
      associatedPullRequests(first: 2, states: OPEN, orderBy: {field: CREATED_AT, direction: DESC}) { nodes { ...pull ...open } }
    }
    pullRequests(first: 3, headRefName: $head#, states: [MERGED, CLOSED], orderBy: {field: CREATED_AT, direction: DESC}) { nodes { ...pull } }
    parent {
      pullRequests(first: 5, headRefName: $head#, states: [MERGED, CLOSED], orderBy: {field: CREATED_AT, direction: DESC}) { nodes { ...pull } }
    }
  }`

// fragments ask for no title, body, comment or summary: anyone can write those.
const fragments = `
fragment pull on PullRequest {
  number url state isDraft headRefOid
  headRepository { id }
  mergeCommit { oid }
  commits(last: 30) { nodes { commit { oid } } }
}
fragment open on PullRequest {
  reviewDecision
  newest: commits(last: 1) { nodes { commit {
    oid
    statusCheckRollup {
      state
      contexts(first: 100) {
        pageInfo { hasNextPage }
        nodes {
          ... on CheckRun { name status conclusion startedAt detailsUrl checkSuite { workflowRun { event workflow { name } } } }
          ... on StatusContext { context state createdAt targetUrl }
        }
      }
    }
  } } }
}`

// requestFor returns the body of the request about some branches.
func requestFor(branches []*branch) string {
	var parameters []string
	var fields strings.Builder
	variables := map[string]string{}
	for i, b := range branches {
		for _, v := range [][2]string{{"owner", b.remote.owner}, {"name", b.remote.name}, {"ref", headsPrefix + b.head}, {"head", b.head}} {
			name := fmt.Sprint(v[0], i)
			variables[name], parameters = v[1], append(parameters, "$"+name+": String!")
		}
		fields.WriteString(strings.ReplaceAll(branchQuery, "#", strconv.Itoa(i)))
	}
	query := "query(" + strings.Join(parameters, ", ") + ") {" + fields.String() + "\n}" + fragments
	body, _ := json.Marshal(map[string]any{"query": query, "variables": variables}) // strings always encode
	return string(body)
}

// reply is GitHub's answer. It can have both data and errors.
type reply struct {
	Data   map[string]*repositoryNode
	Errors []struct {
		Message string
		Path    []any
	}
	limitedUntil time.Time
}

// repository returns the part about the branch of that number. err is the failure of the whole request.
// An error anywhere in that part fails it, since a missing field would read as "none".
func (r reply) repository(number int, err error) (*repositoryNode, error) {
	if err != nil {
		return nil, err
	}
	alias := fmt.Sprint("b", number)
	for _, failure := range r.Errors {
		if len(failure.Path) == 0 || failure.Path[0] == any(alias) {
			return nil, errors.New("GitHub says: " + failure.Message)
		}
	}
	if r.Data[alias] == nil {
		return nil, errors.New("GitHub's answer lacks the repository")
	}
	return r.Data[alias], nil
}

type (
	connection[T any] struct {
		Nodes    []T
		PageInfo struct{ HasNextPage bool }
	}
	object struct{ OID string }

	repositoryNode struct {
		ID               string
		DefaultBranchRef struct{ Name string }
		Ref              struct {
			Target                 object
			AssociatedPullRequests connection[pullNode]
		}
		PullRequests connection[pullNode]
		Parent       struct{ PullRequests connection[pullNode] }
	}

	pullNode struct {
		Number                                 int
		URL, State, HeadRefOID, ReviewDecision string
		IsDraft                                bool
		HeadRepository                         struct{ ID string }
		MergeCommit                            object
		Commits, Newest                        connection[struct{ Commit commitNode }]
	}

	commitNode struct {
		OID               string
		StatusCheckRollup rollupNode
	}

	rollupNode struct {
		State    string
		Contexts connection[checkNode]
	}

	// checkNode is a check run, or with a Context a commit status.
	checkNode struct {
		Name, Status, Conclusion, DetailsURL string
		Context, State, TargetURL            string
		StartedAt, CreatedAt                 time.Time
		CheckSuite                           struct {
			WorkflowRun struct {
				Event    string
				Workflow struct{ Name string }
			}
		}
	}
)
