CREATE TABLE `event_order` (
	`key` text PRIMARY KEY NOT NULL,
	`event_at` real,
	`event_from` real,
	`written_at` integer,
	`doubted_at` real,
	`said` text,
	`recent` text NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
ALTER TABLE `seen_events` ADD `number` integer DEFAULT 0 NOT NULL;
--> statement-breakpoint
ALTER TABLE `seen_events` ADD `seen_at` integer DEFAULT 0 NOT NULL;
--> statement-breakpoint
CREATE INDEX `seen_events_number` ON `seen_events` (`number`);
--> statement-breakpoint
INSERT INTO `event_order` (`key`, `event_at`, `event_from`, `written_at`, `said`, `recent`)
SELECT `key`, `event_at`, `event_at`, `written_at`,
	CASE WHEN `state` = 'revoked' THEN 'revoked' WHEN `cause` LIKE 'Two events%' THEN NULL ELSE `digest` || `version` END, '[]'
FROM `facts` WHERE `dropped` = 0 AND coalesce(`event_at`, `written_at`) IS NOT NULL;
--> statement-breakpoint
ALTER TABLE `facts` DROP COLUMN `event_at`;
--> statement-breakpoint
ALTER TABLE `facts` DROP COLUMN `written_at`;
--> statement-breakpoint
UPDATE `seen_events` SET `seen_at` = (SELECT `clock` FROM `stream`);
