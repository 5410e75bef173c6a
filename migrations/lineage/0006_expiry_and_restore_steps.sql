CREATE TABLE `staged_names` (
	`name` text PRIMARY KEY NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
ALTER TABLE `stream` ADD `used_at` integer;
--> statement-breakpoint
ALTER TABLE `lineage` ADD `swept_revision` integer;
--> statement-breakpoint
ALTER TABLE `lineage` ADD `restoring` text;
