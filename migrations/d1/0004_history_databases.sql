CREATE TABLE `placements` (
	`stream` text PRIMARY KEY NOT NULL,
	`number` integer NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `used_databases` (
	`number` integer PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE INDEX `events_denied` ON `events` (`stream`,`seq`) WHERE type like '%.denied';
