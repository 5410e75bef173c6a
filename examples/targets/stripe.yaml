# Refunds a charge under an idempotency key, so that it can be sent again if the answer is lost.
# The effect is {charge, cents}. Stripe takes no precondition, so only the gate checks the facts.
# The secret holds "Bearer …".
adapters:
  stripe:
    runsIn: service
    operation: refund
    replay: deduplicated
    remembersForMs: 86400000
    timeoutMs: 30000
    secretHeaders:
      Authorization: STILLHOLDS_TARGET_STRIPE
    targets:
      - url: https://api.stripe.com/v1/refunds
        protects: []
    request:
      method: POST
      headers:
        Idempotency-Key: "{idempotencyKey}"
      form:
        charge: "{effect.charge}"
        amount: "{effect.cents}"
        # Lets a person find the refund of an attempt whose answer was lost.
        metadata[attempt]: "{idempotencyKey}"
    answers:
      committed: [200]
      # 409 is left out: it means that a request with this key is still running.
      refused: [400, 401, 402, 403, 404, 429]
      commitId: /id
      result:
        status: /status
        code: /error/code
