# Merges a pull request only if its head is still the commit that the plan read.
# The effect is {number}, and the token is that commit's id. The secret holds "Bearer …".
# Observe the fact with the token as its version.
adapters:
  github:
    runsIn: service
    operation: merge
    replay: one_shot
    timeoutMs: 30000
    secretHeaders:
      Authorization: STILLHOLDS_TARGET_GITHUB
    targets:
      - url: https://api.github.com/repos/acme/shop/pulls/{effect.number}/merge
        protects: [{ key: "head:", keySuffixFrom: number, versionIsToken: true }]
    request:
      method: PUT
      token: commit
      headers:
        Accept: application/vnd.github+json
        X-GitHub-Api-Version: "2022-11-28"
      json:
        sha: "{token}"
        merge_method: squash
    answers:
      committed: [{ status: 200, json: { /merged: true } }]
      moved: [409]
      refused: [401, 403, 404, 405, 422]
      commitId: /sha
      result:
        message: /message
