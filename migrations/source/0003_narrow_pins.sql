CREATE TABLE `past_values` (
	`key` text NOT NULL,
	`generation` integer NOT NULL,
	`until` integer NOT NULL,
	`version` text NOT NULL,
	`digest` text NOT NULL,
	`value` text NOT NULL,
	PRIMARY KEY(`key`, `generation`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `past_values_until` ON `past_values` (`until`);
--> statement-breakpoint
ALTER TABLE `subscriptions` ADD `narrowed` integer DEFAULT 0 NOT NULL;
