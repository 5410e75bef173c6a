# Merges a pull request only if its head is still the commit that the plan read.
# The effect is {number}, and the token is that commit's id. The secret holds "token …".
# Observe the fact with the token as its version.
adapters:
  gitea:
    runsIn: service
    operation: merge
    replay: one_shot
    timeoutMs: 30000
    secretHeaders:
      Authorization: STILLHOLDS_TARGET_GITEA
    targets:
      - url: https://git.example.com/api/v1/repos/acme/shop/pulls/{effect.number}/merge
        protects: [{ key: "head:", keySuffixFrom: number, versionIsToken: true }]
    request:
      method: POST
      token: commit
      json:
        Do: merge
        head_commit_id: "{token}"
    answers:
      committed: [200]
      # Gitea also answers 409 to a conflict. Either way the head must be read again.
      moved: [409]
      refused: [401, 403, 404, 405, 422, 423]
      result:
        message: /message
