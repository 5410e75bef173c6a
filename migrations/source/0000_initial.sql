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
