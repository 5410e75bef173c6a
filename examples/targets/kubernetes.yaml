# Scales a Deployment only if it still has the resourceVersion that the plan read.
# The effect is {name, replicas}, and the token is that resourceVersion. The secret holds "Bearer …".
# Observe the fact with the token as its version.
adapters:
  kubernetes:
    runsIn: service
    operation: scale
    replay: one_shot
    secretHeaders:
      Authorization: STILLHOLDS_TARGET_KUBERNETES
    targets:
      - url: https://cluster.example.com/apis/apps/v1/namespaces/shop/deployments/{effect.name}
        protects: [{ key: "deployment:", keySuffixFrom: name, versionIsToken: true }]
    request:
      method: PATCH
      # The API server takes "0" for any version, and this form refuses it.
      token: number
      headers:
        Content-Type: application/merge-patch+json
      json:
        metadata:
          resourceVersion: "{token}"
        spec:
          replicas: "{effect.replicas}"
    answers:
      committed: [200]
      moved: [409, 404]
      refused: [400, 401, 403, 422, 429]
      result:
        resourceVersion: /metadata/resourceVersion
        message: /message
