ALTER TABLE `protected_facts` ADD `prepared_at` text;
--> statement-breakpoint
-- The first release noted no protected facts. This follows showsMove in attempts/protected-facts.ts.
INSERT INTO `protected_facts` (`source`, `key`, `decision_id`, `generation`, `prepared_at`, `target`, `token_digest`, `state`)
SELECT coalesce(fact.value ->> 'source', ''), fact.value ->> 'key', a.attempt ->> 'decisionId', 0,
	a.attempt ->> 'preparedAt', a.attempt ->> 'target', a.attempt ->> '$.precondition.tokenDigest',
	iif(a.state IN ('prepared', 'indeterminate') AND a.attempt ->> 'dismissed' IS NULL
		AND a.attempt ->> 'cause' IS NOT 'unbound_refusal', 'open', 'moved')
FROM `attempts` a, json_each(a.attempt, '$.precondition.protects') fact
WHERE a.state != 'not_committed' OR a.attempt ->> '$.outcome.reason' = 'token_moved'
ON CONFLICT DO NOTHING;
