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
CREATE TABLE `attempts` (
	`id` integer PRIMARY KEY NOT NULL,
	`attempt_id` text NOT NULL,
	`state` text NOT NULL,
	`once_key` text,
	`due_at` integer,
	`attempt` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `attempts_id` ON `attempts` (`attempt_id`);
--> statement-breakpoint
CREATE INDEX `attempts_due` ON `attempts` (`due_at`,`state`);
--> statement-breakpoint
CREATE TABLE `arrears` (
	`id` integer PRIMARY KEY NOT NULL,
	`after` integer NOT NULL,
	`until` integer NOT NULL,
	`gap` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `remains` (
	`id` integer PRIMARY KEY NOT NULL,
	`generation_floor` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `staged_pages` (
	`id` integer PRIMARY KEY NOT NULL,
	`at` integer NOT NULL,
	`next` text,
	`page` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `sweeps` (
	`name` text PRIMARY KEY NOT NULL,
	`started_at` integer NOT NULL,
	`seq` integer NOT NULL,
	`part` integer,
	`position` text,
	`ripe_at` integer
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `artifacts` (
	`id` text PRIMARY KEY NOT NULL,
	`latest` integer NOT NULL,
	`live_from` integer NOT NULL,
	`live_content` text
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `causes` (
	`id` integer PRIMARY KEY NOT NULL,
	`at` integer NOT NULL,
	`fact` integer,
	`generation` integer,
	`artifact` text,
	`superseded_by` integer
);
--> statement-breakpoint
CREATE TABLE `contents` (
	`id` integer PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`action` text NOT NULL,
	`own_completeness` text NOT NULL,
	`completeness` text NOT NULL,
	`payload_digest` text NOT NULL,
	`closure_digest` text NOT NULL,
	`effect_digests` text,
	`sources` text,
	`published_at` integer NOT NULL,
	FOREIGN KEY (`id`) REFERENCES `revisions`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE TABLE `fact_edges` (
	`child` integer NOT NULL,
	`fact` integer NOT NULL,
	`generation` integer NOT NULL,
	`required` integer NOT NULL,
	PRIMARY KEY(`child`, `fact`),
	FOREIGN KEY (`child`) REFERENCES `revisions`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`fact`) REFERENCES `facts`(`id`) ON UPDATE no action ON DELETE no action
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `fact_edges_down` ON `fact_edges` (`fact`,`generation`,`required`);
--> statement-breakpoint
CREATE TABLE `fact_values` (
	`fact` integer PRIMARY KEY NOT NULL,
	`value` text NOT NULL,
	FOREIGN KEY (`fact`) REFERENCES `facts`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE TABLE `fact_versions` (
	`fact` integer NOT NULL,
	`generation` integer NOT NULL,
	`version` text NOT NULL,
	`digest` text,
	PRIMARY KEY(`fact`, `generation`),
	FOREIGN KEY (`fact`) REFERENCES `facts`(`id`) ON UPDATE no action ON DELETE no action
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `facts` (
	`id` integer PRIMARY KEY NOT NULL,
	`source` text NOT NULL,
	`key` text NOT NULL,
	`version` text NOT NULL,
	`digest` text NOT NULL,
	`generation` integer NOT NULL,
	`state` text NOT NULL,
	`observed_at` integer NOT NULL,
	`valid_for_ms` integer,
	`doubt_at` integer,
	`cause` text,
	`stamp` integer NOT NULL,
	`replaced` integer NOT NULL,
	`waiver` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `facts_key` ON `facts` (`source`,`key`) WHERE replaced = 0;
--> statement-breakpoint
CREATE INDEX `facts_doubt` ON `facts` (`state`,`doubt_at`) WHERE "facts"."doubt_at" is not null;
--> statement-breakpoint
CREATE TABLE `leases` (
	`id` integer PRIMARY KEY NOT NULL,
	`token` text NOT NULL,
	`revision` integer NOT NULL,
	`epoch` text NOT NULL,
	`effect_digest` text NOT NULL,
	`target` text NOT NULL,
	`operation` text NOT NULL,
	`assurance` text NOT NULL,
	`issued_at` integer NOT NULL,
	`expires_at` integer NOT NULL,
	`once_key` text,
	`reference` text,
	`authority` text,
	`precondition` text,
	`request_key` text,
	`ttl_ms` integer NOT NULL,
	`death` text,
	`consumed_at` integer,
	`consumed_by` text,
	`decision_id` text,
	`call_id` text,
	`outcome` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `leases_request` ON `leases` (`request_key`) WHERE "leases"."request_key" is not null;
--> statement-breakpoint
CREATE TABLE `lineage` (
	`id` integer PRIMARY KEY NOT NULL,
	`created_at` integer NOT NULL,
	`epoch` text NOT NULL,
	`settings` text NOT NULL,
	`fault_cause` text,
	`fault_detail` text,
	`faulted_at` integer,
	`recovered_up_to` integer,
	`height` integer NOT NULL,
	`touches` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `once_keys` (
	`once_key` text PRIMARY KEY NOT NULL,
	`decision_id` text NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `payloads` (
	`id` integer PRIMARY KEY NOT NULL,
	`payload` text NOT NULL,
	FOREIGN KEY (`id`) REFERENCES `revisions`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE TABLE `publications` (
	`idempotency_key` text PRIMARY KEY NOT NULL,
	`request_digest` text NOT NULL,
	`first_revision` integer NOT NULL,
	`at` integer NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `revision_edges` (
	`child` integer NOT NULL,
	`parent` integer NOT NULL,
	`required` integer NOT NULL,
	PRIMARY KEY(`child`, `parent`),
	FOREIGN KEY (`child`) REFERENCES `revisions`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`parent`) REFERENCES `revisions`(`id`) ON UPDATE no action ON DELETE no action
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `revision_edges_down` ON `revision_edges` (`parent`,`required`);
--> statement-breakpoint
CREATE TABLE `revisions` (
	`id` integer PRIMARY KEY NOT NULL,
	`artifact` text NOT NULL,
	`revision` integer NOT NULL,
	`cause` integer,
	`dormant` integer NOT NULL,
	`height` integer NOT NULL,
	`expires_at` integer,
	`retired_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `revisions_name` ON `revisions` (`artifact`,`revision`);
--> statement-breakpoint
CREATE INDEX `revisions_expiry` ON `revisions` (`expires_at`) WHERE expires_at is not null and retired_at is null;
--> statement-breakpoint
CREATE TABLE `seen_events` (
	`event_id` text PRIMARY KEY NOT NULL,
	`digest` text NOT NULL,
	`at` integer NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `source_links` (
	`source` text PRIMARY KEY NOT NULL,
	`incarnation` text NOT NULL
) WITHOUT ROWID;
