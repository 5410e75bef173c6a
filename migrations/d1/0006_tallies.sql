CREATE TABLE `settle_times` (
	`up_to_ms` integer PRIMARY KEY NOT NULL,
	`changes` integer NOT NULL,
	`total_ms` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `periods` (
	`window` text NOT NULL,
	`start` integer NOT NULL,
	`allowed` integer NOT NULL,
	`denials` text NOT NULL,
	`allows` text NOT NULL,
	PRIMARY KEY(`window`, `start`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `tally` (
	`id` integer PRIMARY KEY NOT NULL,
	`passed` integer NOT NULL,
	`totals` text NOT NULL,
	`probed_at` integer
);
--> statement-breakpoint
INSERT INTO `tally` (`id`, `passed`, `totals`) SELECT 1, coalesce(max(`id`), 0), '{"decided":{},"wouldDeny":{}}' FROM `events`;
