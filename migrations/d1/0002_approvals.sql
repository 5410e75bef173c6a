CREATE TABLE `open_approvals` (
	`id` text PRIMARY KEY NOT NULL,
	`lineage` text NOT NULL,
	`state` text NOT NULL,
	`asked_at` integer NOT NULL,
	`expires_at` integer NOT NULL,
	`record` text NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `open_approvals_age` ON `open_approvals` (`state`,`asked_at`,`id`);
