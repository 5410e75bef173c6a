# yaml-language-server: $schema=../../docs/proxy.schema.json
# For GitHub's MCP server with its default toolsets. A write rests on the issue, the pull request or
# the files that it is about. Searches and listings are left out: they change all the time, and
# making them again would use up the rate limit. Remove the entries of a toolset that you turn off.
target: github

reads:
  search_*: { ignore: true }
  list_*: { ignore: true }
  get_me: { ignore: true }
  # Any comment or reaction moves these. An agent that has read the comments still rests on them.
  issue_read: { except: [/updated_at, /comments, /reactions] }
  pull_request_read: { except: [/updated_at, /comments] }

writes:
  issue_write: &aboutAnIssue
    touches: [issue_read, pull_request_read]
    restsOn:
      - read: issue_read
        match: >
          has(effect.issue_number) && args.issue_number == effect.issue_number &&
          args.owner.lowerAscii() == effect.owner.lowerAscii() && args.repo.lowerAscii() == effect.repo.lowerAscii()
      # Issues and pull requests share their numbers.
      - read: pull_request_read
        match: >
          has(effect.issue_number) && args.pullNumber == effect.issue_number &&
          args.owner.lowerAscii() == effect.owner.lowerAscii() && args.repo.lowerAscii() == effect.repo.lowerAscii()
  add_issue_comment: *aboutAnIssue
  sub_issue_write: *aboutAnIssue

  pull_request_review_write: &aboutAPullRequest
    touches: [issue_read, pull_request_read]
    restsOn:
      - &thePullRequest
        read: pull_request_read
        match: >
          args.pullNumber == effect.pullNumber &&
          args.owner.lowerAscii() == effect.owner.lowerAscii() && args.repo.lowerAscii() == effect.repo.lowerAscii()
  add_comment_to_pending_review: *aboutAPullRequest
  add_reply_to_pull_request_comment: *aboutAPullRequest
  update_pull_request: *aboutAPullRequest
  update_pull_request_branch: { restsOn: [*thePullRequest] }
  merge_pull_request:
    restsOn: [{ <<: *thePullRequest, required: true }]
    # approval: true

  create_or_update_file: &aboutFiles
    restsOn:
      - read: get_file_contents
        match: args.owner.lowerAscii() == effect.owner.lowerAscii() && args.repo.lowerAscii() == effect.repo.lowerAscii()
  push_files: *aboutFiles
  delete_file: *aboutFiles

  # These overwrite nothing.
  create_branch: &new { restsOn: [], touches: [] }
  create_pull_request: *new
  create_repository: *new
  fork_repository: *new
