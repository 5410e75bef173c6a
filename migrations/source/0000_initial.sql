CREATE TABLE `endpoints` (
	`name` text PRIMARY KEY NOT NULL,
	`url` text NOT NULL,
	`topics` text NOT NULL,
	`secrets` text NOT NULL,
	`pending` integer NOT NULL,
	`missed_from` integer,
	`disabled` integer NOT NULL,
	`failures` integer NOT NULL,
	`reason` text,
	`retry_at` integer NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `notifications` (
	`id` integer PRIMARY KEY NOT NULL,
	`endpoint` text NOT NULL,
	`message_id` text NOT NULL,
	`attempts` integer NOT NULL,
	`body` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `notifications_turn` ON `notifications` (`endpoint`,`attempts`);
--> statement-breakpoint
CREATE TABLE `outbox` (
	`id` integer PRIMARY KEY NOT NULL,
	`seq` integer NOT NULL,
	`type` text NOT NULL,
	`at` integer NOT NULL,
	`subject` text,
	`reference` text,
	`hash` text NOT NULL,
	`body` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `stream` (
	`id` integer PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`shipped_seq` integer NOT NULL,
	`shipped_hash` text NOT NULL,
	`clock` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `debts` (
	`lineage` text NOT NULL,
	`stamp` integer NOT NULL,
	`until` integer NOT NULL,
	PRIMARY KEY(`lineage`, `stamp`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `diffs` (
	`id` integer PRIMARY KEY NOT NULL,
	`before` text NOT NULL,
	`after` text NOT NULL,
	`paths` text NOT NULL,
	`complete` integer NOT NULL,
	`pushed_at` integer,
	`delivery` text
);
--> statement-breakpoint
CREATE TABLE `facts` (
	`id` integer PRIMARY KEY NOT NULL,
	`key` text NOT NULL,
	`version` text NOT NULL,
	`digest` text NOT NULL,
	`value` text,
	`generation` integer NOT NULL,
	`state` text NOT NULL,
	`observed_at` integer NOT NULL,
	`valid_for_ms` integer,
	`doubt_at` integer,
	`cause` text,
	`stamp` integer NOT NULL,
	`event_at` real,
	`written_at` integer,
	`anchor` text,
	`dropped` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `facts_key_unique` ON `facts` (`key`);
--> statement-breakpoint
CREATE INDEX `facts_doubt` ON `facts` (`state`,`doubt_at`) WHERE doubt_at is not null;
--> statement-breakpoint
CREATE INDEX `facts_dropped` ON `facts` (`dropped`) WHERE dropped = 1;
--> statement-breakpoint
CREATE TABLE `seen_events` (
	`event_id` text PRIMARY KEY NOT NULL,
	`digest` text NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `source` (
	`id` integer PRIMARY KEY NOT NULL,
	`config` text,
	`secrets` text NOT NULL,
	`incarnation` text NOT NULL,
	`stamp` integer NOT NULL,
	`floor` integer NOT NULL,
	`watch` text NOT NULL,
	`check_at` integer,
	`enlisted` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `subscribers` (
	`lineage` text PRIMARY KEY NOT NULL,
	`hold_until` integer NOT NULL,
	`grants` integer NOT NULL,
	`told` integer NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `subscribers_hold` ON `subscribers` (`hold_until`);
--> statement-breakpoint
CREATE TABLE `subscriptions` (
	`lineage` text NOT NULL,
	`key` text NOT NULL,
	PRIMARY KEY(`lineage`, `key`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `subscriptions_key` ON `subscriptions` (`key`,`lineage`);
--> statement-breakpoint
CREATE TABLE `sweeps` (
	`key` text PRIMARY KEY NOT NULL,
	`stamp` integer NOT NULL,
	`cursor` text NOT NULL,
	`again` integer NOT NULL,
	`round` integer NOT NULL,
	`due_at` integer NOT NULL
) WITHOUT ROWID;
