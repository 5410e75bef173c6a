CREATE TABLE `narrow_pins` (
	`fact` integer NOT NULL,
	`generation` integer NOT NULL,
	`narrowing` text NOT NULL,
	`serial` integer NOT NULL,
	`since` integer NOT NULL,
	`judged_to` integer,
	`failure` text,
	`failed_at` integer,
	`terms` text NOT NULL,
	PRIMARY KEY(`fact`, `generation`, `narrowing`, `serial`),
	FOREIGN KEY (`fact`) REFERENCES `facts`(`id`) ON UPDATE no action ON DELETE no action
) WITHOUT ROWID;
--> statement-breakpoint
ALTER TABLE `causes` ADD `narrowing` text;
--> statement-breakpoint
ALTER TABLE `contents` ADD `narrow` integer;
--> statement-breakpoint
ALTER TABLE `fact_edges` ADD `pins` text;
--> statement-breakpoint
ALTER TABLE `fact_versions` ADD `value` text;
--> statement-breakpoint
ALTER TABLE `fact_versions` ADD `recent_until` integer;
