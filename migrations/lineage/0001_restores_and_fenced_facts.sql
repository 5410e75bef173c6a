CREATE TABLE `protected_facts` (
	`source` text NOT NULL,
	`key` text NOT NULL,
	`decision_id` text NOT NULL,
	`generation` integer NOT NULL,
	`target` text NOT NULL,
	`token_digest` text NOT NULL,
	`state` text NOT NULL,
	PRIMARY KEY(`source`, `key`, `decision_id`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `protected_facts_decision` ON `protected_facts` (`decision_id`);
--> statement-breakpoint
CREATE INDEX `protected_facts_untold` ON `protected_facts` (`state`) WHERE state = 'untold';
--> statement-breakpoint
CREATE TABLE `used_requests` (
	`decision_id` text PRIMARY KEY NOT NULL,
	`request_key` text,
	`keep_until` integer NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `used_requests_key` ON `used_requests` (`request_key`);
--> statement-breakpoint
CREATE INDEX `used_requests_age` ON `used_requests` (`keep_until`);
--> statement-breakpoint
ALTER TABLE `stream` ADD `restore_id` text;
--> statement-breakpoint
ALTER TABLE `arrears` ADD `requests_only_until` integer DEFAULT 0 NOT NULL;
--> statement-breakpoint
ALTER TABLE `remains` ADD `revision_floor` integer DEFAULT 0 NOT NULL;
