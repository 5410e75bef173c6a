# Replaces an object only if it still has the ETag that the plan read.
# The effect is {key, content}, and the token is the ETag with its quotes.
# Observe the fact with the token as its version.
adapters:
  s3:
    runsIn: service
    operation: put-object
    replay: one_shot
    aws:
      service: s3
      region: us-east-1
      accessKeyId: STILLHOLDS_TARGET_S3_KEY_ID
      secretAccessKey: STILLHOLDS_TARGET_S3_SECRET
    targets:
      - url: https://s3.us-east-1.amazonaws.com/shop-settings/live/{effect.key}
        allowSlashes: true
        protects: [{ key: "object:", keySuffixFrom: key, versionIsToken: true }]
    request:
      method: PUT
      headers:
        If-Match: "{token}"
      text: "{effect.content}"
    answers:
      committed: [200]
      moved: [412, 404]
      # 409 is a rival write that was still in progress.
      refused: [400, 403, 409]
      result:
        etag: { header: ETag }
