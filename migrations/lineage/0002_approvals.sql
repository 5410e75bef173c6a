CREATE TABLE `approvals` (
	`id` integer PRIMARY KEY NOT NULL,
	`approval_id` text NOT NULL,
	`revision` integer,
	`due_at` integer,
	`record` text NOT NULL,
	`words` text,
	`effect` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `approvals_id` ON `approvals` (`approval_id`);
--> statement-breakpoint
CREATE INDEX `approvals_due` ON `approvals` (`revision`,`due_at`) WHERE "approvals"."due_at" is not null;
--> statement-breakpoint
ALTER TABLE `contents` ADD `publishers` text;
--> statement-breakpoint
ALTER TABLE `leases` ADD `usage` text;
--> statement-breakpoint
CREATE INDEX `leases_unsettled` ON `leases` (`once_key`) WHERE outcome = 'unknown' or json_extract(usage, '$.kept') or (outcome is null and json_extract(usage, '$.retry') is not null);
