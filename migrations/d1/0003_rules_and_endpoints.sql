CREATE TABLE `endpoints` (
	`name` text PRIMARY KEY NOT NULL,
	`url` text NOT NULL,
	`topics` text NOT NULL,
	`prefixes` text,
	`format` text NOT NULL,
	`secrets` text NOT NULL,
	`service_url` text NOT NULL,
	`disabled` integer NOT NULL,
	`failure` text
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `rules` (
	`name` text PRIMARY KEY NOT NULL,
	`format` integer NOT NULL,
	`terms` text NOT NULL,
	`version` integer NOT NULL,
	`updated_at` integer NOT NULL,
	`updated_by` text NOT NULL
) WITHOUT ROWID;
