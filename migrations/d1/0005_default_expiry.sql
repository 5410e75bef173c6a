CREATE TABLE `default_expiry` (
	`id` integer PRIMARY KEY NOT NULL,
	`idle_ms` integer,
	`after` text
);
