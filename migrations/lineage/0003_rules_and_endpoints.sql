CREATE TABLE `shadow_once_keys` (
	`digest` text PRIMARY KEY NOT NULL,
	`decision_id` text NOT NULL
) WITHOUT ROWID;
